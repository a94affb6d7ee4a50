/* The test knows the numbers of these lines. */
#include <mpi.h>

int main(void) {
    int data[3] = {0};
    MPI_Init(0, 0);
    MPI_Pcontrol(7001, "swap");
    MPI_Sendrecv_replace(data, 3, MPI_INT, 0, 5, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Pcontrol(7002, "swap");
    MPI_Pcontrol(7002, "never begun");
    MPI_Pcontrol(1);
    MPI_Allreduce(MPI_IN_PLACE, data, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return MPI_Finalize();
}
