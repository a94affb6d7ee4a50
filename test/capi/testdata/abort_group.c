/* Rank 1 aborts the odd ranks, or with an argument all. With --survive the even ones go on. */
#include "check.h"

#include <mpi-ext.h>

int main(int argc, char **argv) {
    int sum;
    MPI_Comm half, survivors;
    begin(MPI_THREAD_SINGLE);
    MPI_Comm_split(WORLD, argc > 1 && *argv[1] ? 0 : rank % 2, 0, &half);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(WORLD);
    if (rank == 1) MPI_Abort(half, 8);
    if (rank == 3) MPI_Recv(&sum, 1, MPI_INT, 0, 0, half, MPI_STATUS_IGNORE);
    for (int odd = 1; odd < size; odd += 2) FAILS(MPIX_ERR_PROC_FAILED, MPI_Recv(&sum, 1, MPI_INT, odd, 0, WORLD, MPI_STATUS_IGNORE));
    MPIX_Comm_shrink(WORLD, &survivors);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, survivors);
    printf("the survivors add up to %d\n", sum);
    return MPI_Finalize();
}
