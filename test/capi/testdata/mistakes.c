/* Five mistakes that pass unnoticed without --check. The test knows the numbers of these lines. */
#include <mpi.h>

int main(void) {
    int rank, number = 1, result;
    float real;
    MPI_Request request;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&number, &result, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Isend(&number, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        number++;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(&number, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(&result, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, &request);
    }
    return MPI_Finalize();
}
