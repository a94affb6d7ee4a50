/* While the program computes between small calls, the library's threads sleep. */
#define _GNU_SOURCE
#include "check.h"

#include <sys/resource.h>
#include <unistd.h>

enum { STEPS = 500 };

static long wakeups_of_other_threads(void) {
    struct rusage all, own;
    CHECK(getrusage(RUSAGE_THREAD, &own) == 0 && getrusage(RUSAGE_SELF, &all) == 0);
    return all.ru_nvcsw - own.ru_nvcsw;
}

/* An argument asks for MPI_THREAD_MULTIPLE. */
int main(int argc, char **argv) {
    static int in[STEPS];
    static MPI_Request requests[STEPS];
    begin(argc > 1 && argv[1][0] ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
    for (int step = 0; step < STEPS; step++) MPI_Irecv(&in[step], 1, MPI_INT, left, 0, WORLD, &requests[step]);
    for (int round = 0; round < 100; round++) MPI_Barrier(WORLD);
    long before = wakeups_of_other_threads();
    for (int step = 0, found; step < STEPS; step++) {
        MPI_Send(&step, 1, MPI_INT, right, 0, WORLD);
        MPI_Iprobe(left, 1, WORLD, &found, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    long wakeups = wakeups_of_other_threads() - before;
    printf("%ld wake-ups\n", wakeups);
    CHECK(wakeups < STEPS / 5);
    MPI_Waitall(STEPS, requests, MPI_STATUSES_IGNORE);
    for (int step = 0; step < STEPS; step++) CHECK(in[step] == step);
    return MPI_Finalize();
}
