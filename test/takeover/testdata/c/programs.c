/* Rank 0 of 4 prints each rank's MPI_APPNUM. With the argument "abort" or "die", the last rank does that first. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

int main(int count, char **words) {
    int rank, *own, found, all[4];
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (wait(NULL) != -1) return puts("the program has a child that it did not start"), 1;
    if (count > 1 && rank == 3) words[1][0] == 'a' ? MPI_Abort(MPI_COMM_WORLD, 7) : raise(SIGKILL);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &own, &found);
    MPI_Gather(own, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("programs %d %d %d %d\n", all[0], all[1], all[2], all[3]);
    return MPI_Finalize();
}
