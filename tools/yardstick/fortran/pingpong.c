#include <mpi.h>

void in_c(const int *rank, const int *rounds) {
    double x = 0;
    for (int i = 0; i < *rounds; i++) {
        if (*rank == 0) MPI_Send(&x, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&x, 1, MPI_DOUBLE, 1 - *rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (*rank == 1) MPI_Send(&x, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}
