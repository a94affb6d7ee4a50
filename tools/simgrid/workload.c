/* The twin of tools/simgrid/workload, for SimGrid SMPI: workload allreduce|halo ROUNDS. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EDGE = 128 };

static void require(int holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        exit(1);
    }
}

static void allreduce(int rank, double n, int rounds) {
    for (int round = 0; round < rounds; round++) {
        double mine = rank + round, sum;
        MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        require(sum == n * (n - 1) / 2 + n * round, "wrong sum");
    }
}

static int at(const int dims[2], int row, int column) {
    return (row + dims[0]) % dims[0] * dims[1] + (column + dims[1]) % dims[1];
}

static void halo(int rank, int size, int rounds) {
    int dims[2] = {0, 0}, out[2 * EDGE], in[3 * EDGE];
    MPI_Dims_create(size, 2, dims);
    int row = rank / dims[1], column = rank % dims[1];
    int neighbors[2][2] = {{at(dims, row - 1, column), at(dims, row + 1, column)},
                           {at(dims, row, column - 1), at(dims, row, column + 1)}};
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 2 * EDGE; i++)
            out[i] = rank + round;
        for (int d = 0; d < 2; d++) {
            int before = neighbors[d][0], after = neighbors[d][1];
            MPI_Request requests[4];
            MPI_Irecv(in, EDGE, MPI_INT, before, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Irecv(in + EDGE, 2 * EDGE, MPI_INT, after, 1, MPI_COMM_WORLD, &requests[1]);
            MPI_Isend(out, EDGE, MPI_INT, after, 0, MPI_COMM_WORLD, &requests[2]);
            MPI_Isend(out, 2 * EDGE, MPI_INT, before, 1, MPI_COMM_WORLD, &requests[3]);
            MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
            require(in[EDGE - 1] == before + round && in[3 * EDGE - 1] == after + round, "wrong edge");
        }
    }
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc == 3, "usage: workload allreduce|halo ROUNDS");
    int rounds = atoi(argv[2]);
    if (strcmp(argv[1], "halo") == 0)
        halo(rank, size, rounds);
    else
        allreduce(rank, size, rounds);
    if (rank == 0)
        printf("modelled %.1f us a round\n", 1e6 * MPI_Wtime() / rounds);
    MPI_Finalize();
    return 0;
}
