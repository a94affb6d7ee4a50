/* A stencil on a ring, with a slow rank or a late sender. Tests know the numbers of these lines,
   and internal/trace/report/testdata has a trace of each fault on 4 ranks. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, size, periodic = 1;
    double edges[2] = {0}, halo[2], residual = 0;
    MPI_Comm ring;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    const int slow_rank = argc > 1 && strcmp(argv[1], "slow-rank") == 0;
    const int late_sender = argc > 1 && strcmp(argv[1], "late-sender") == 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
    for (int step = 0; step < 5; step++) {
        usleep(20000);
        if (slow_rank && rank == 2)
            usleep(40000);
        MPI_Ineighbor_alltoall(edges, 1, MPI_DOUBLE, halo, 1, MPI_DOUBLE, ring, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (late_sender && rank == 1)
            usleep(40000);
        /* One rank tells another something more. */
        if (rank == 1)
            MPI_Send(&residual, 1, MPI_DOUBLE, 3, 0, ring);
        if (rank == 3)
            MPI_Recv(&residual, 1, MPI_DOUBLE, 1, 0, ring, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&ring);
    return MPI_Finalize();
}
