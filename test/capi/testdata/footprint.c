/* Prints the rank's address space in MiB, after using MPI. An argument has it ask for more memory than there is. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static void *synchronize(void *unused) { return MPI_Barrier(MPI_COMM_SELF), unused; }

int main(int argc, char **argv) {
    long pages;
    MPI_Comm copy;
    begin(MPI_THREAD_SERIALIZED);
    for (int i = 0; i < 3000; i++) MPI_Comm_dup(WORLD, &copy), MPI_Barrier(copy), MPI_Comm_free(&copy);
    for (MPI_Request request; argc > 1 && argv[1][0];) MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld", &pages) == 1);
    if (rank == 0) printf("%ld\n", pages * sysconf(_SC_PAGESIZE) >> 20);
    pthread_t thread;
    long before = pages;
    CHECK(pthread_create(&thread, NULL, synchronize, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(freopen("/proc/self/statm", "r", file) && fscanf(file, "%ld", &pages) == 1);
    CHECK((pages - before) * sysconf(_SC_PAGESIZE) < 48 << 20); /* it has no arena of malloc's */
    return MPI_Finalize();
}
