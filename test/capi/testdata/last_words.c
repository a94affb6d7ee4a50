/* Each rank prints lines and flushes none. Then the job ends as the argument says. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank;
    printf("before\n");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("after\n");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && !strcmp(argv[1], "crash")) raise(SIGKILL);
    if (rank == 1 && !strcmp(argv[1], "abort")) MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == 1 && !strcmp(argv[1], "interrupt")) kill(getppid(), SIGINT);
    for (;;) pause();
}
