/* Two ranks, each of which finalizes and exits in the way that the argument names. */
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *way;
static pthread_t main_thread;
static sigjmp_buf escape;

static int is(const char *name) { return strcmp(way, name) == 0; }

static void finalize(void) { CHECK(MPI_Finalize() == MPI_SUCCESS && puts("finalized") > 0); }

static void *outlive_main(void *unused) { return pthread_join(main_thread, NULL), finalize(), unused; }

static void on_signal(int number) {
    if (is("jump")) siglongjmp(escape, number);
    if (is("finalize")) finalize();
    exit(0);
}

/* The main thread sleeps in C once it has waited on one futex for many looks. */
static void *interrupt_long_wait(void *unused) {
    char path[64], now[256] = "", before[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", getpid());
    for (int same = 0; same < 50; usleep(20000)) {
        FILE *file = fopen(path, "r");
        strcpy(before, now);
        CHECK(file && fgets(now, sizeof now, file) && fclose(file) == 0);
        same = atoi(now) == SYS_futex && strcmp(now, before) == 0 ? same + 1 : 0;
    }
    pthread_kill(main_thread, SIGUSR1);
    return unused;
}

static void use_a_child(void) {
    int status;
    char name[MPI_MAX_PROCESSOR_NAME];
    if (fork() == 0) MPI_Abort(WORLD, MPI_Get_processor_name(name, &status) == MPI_SUCCESS && status > 0 ? 5 : 6);
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 5);
}

int main(int argc, char **argv) {
    pthread_t thread;
    static MPI_Request never;
    CHECK(argc == 2);
    way = argv[1], main_thread = pthread_self();
    begin(MPI_THREAD_SERIALIZED);
    if (is("pthread_exit")) pthread_create(&thread, NULL, outlive_main, NULL), pthread_exit(NULL);
    if (is("fork")) return use_a_child(), finalize(), 0;
    if (is("atexit")) atexit(finalize);
    signal(SIGUSR1, on_signal);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &never);
    pthread_create(&thread, NULL, interrupt_long_wait, NULL);
    if (sigsetjmp(escape, 1) == 0) MPI_Wait(&never, MPI_STATUS_IGNORE), exit(1);
    MPI_Cancel(&never), MPI_Wait(&never, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    finalize();
}
