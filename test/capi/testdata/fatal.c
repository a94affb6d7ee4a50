/* Two ranks, of which rank 1 ends the job in the way that the argument names. */
#include "check.h"

int main(int argc, char **argv) {
    int value;
    CHECK(argc == 2);
    if (strcmp(argv[1], "early") == 0) MPI_Barrier(WORLD);
    begin(MPI_THREAD_SINGLE);
    if (rank == 1) {
        printf("last words");
        if (strcmp(argv[1], "rank") == 0) MPI_Send(&value, 1, MPI_INT, 7, 0, WORLD);
        if (strcmp(argv[1], "abort") == 0) MPI_Abort(WORLD, 42);
        if (strcmp(argv[1], "address") == 0) MPI_Sendrecv((void *)0x10000, 1, MPI_INT, 1, 0, &value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (rank == 1) MPI_Comm_rank(WORLD, &value);
}
