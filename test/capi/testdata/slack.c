/* Counts the threads whose timers may be a millisecond late. Only root can read that of other threads. */
#include "check.h"

#include <glob.h>
#include <sys/prctl.h>
#include <unistd.h>

static int lax_threads(void) {
    glob_t tasks;
    int lax = 0;
    CHECK(glob("/proc/self/task/*", 0, NULL, &tasks) == 0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char path[64];
        long slack;
        snprintf(path, sizeof path, "/proc%s/timerslack_ns", strrchr(tasks.gl_pathv[i], '/'));
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%ld", &slack) == 1 && fclose(file) == 0);
        lax += slack > 1000000;
    }
    return lax;
}

/* An argument asks for MPI_THREAD_MULTIPLE. */
int main(int argc, char **argv) {
    int provided, before = prctl(PR_GET_TIMERSLACK);
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    CHECK(prctl(PR_GET_TIMERSLACK) == before);
    if (geteuid() == 0) CHECK(lax_threads() == 1);
    return MPI_Finalize();
}
