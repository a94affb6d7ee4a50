/* One rank. The Go runtime must not disturb the program around it. */
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs a function in a forked child and returns how that ended. */
static int in_child(void (*function)(void)) {
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) function(), _exit(0);
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

static void talk_to_self(void) {
    static int out[1000], in[1000];
    in[999] = 0, out[999]++;
    MPI_Sendrecv(out, 1000, MPI_INT, 0, 0, in, 1000, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(in[999] == out[999]);
}

static void whole_program(void) { begin(MPI_THREAD_SINGLE), talk_to_self(), MPI_Finalize(); }

static void ask_time_and_rank(void) { CHECK(MPI_Wtime() > 0 && MPI_Comm_rank(WORLD, &rank) == MPI_SUCCESS); }

static void crash(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    *(volatile int *)(uintptr_t)8 = 1;
}

static void crash_after_init(void) { begin(MPI_THREAD_SINGLE), crash(); }

static void fork_before_init(void) {
    int flag, version, subversion;
    MPI_Initialized(&flag);
    MPI_Get_version(&version, &subversion);
    CHECK(!flag && version == 5 && MPI_Wtime() > 0 && in_child(whole_program) == 0);
    int status = in_child(crash_after_init);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void fork_after_init(void) {
    CHECK(WEXITSTATUS(system("exit 3")) == 3);
    CHECK(in_child(ask_time_and_rank) == 0);
    CHECK(WEXITSTATUS(in_child(talk_to_self)) == MPI_ERR_OTHER);
    talk_to_self();
}

static sigjmp_buf recovery;
static volatile sig_atomic_t ticks[NSIG];

static void on_fault(int number) { siglongjmp(recovery, number); }

/* Uses more stack than a goroutine has at first. */
static void on_tick(int number) {
    volatile char frame[12000];
    for (size_t i = 0; i < sizeof frame; i++) frame[i] = 1;
    ticks[number] += frame[0];
}

static void own_fault_handler(void) {
    if (sigsetjmp(recovery, 1) == 0) CHECK((crash(), 0));
    talk_to_self();
}

static void own_timers(void) {
    struct itimerval often = {{0, 200}, {0, 200}}, never = {0};
    ticks[SIGALRM] = ticks[SIGPROF] = 0;
    setitimer(ITIMER_REAL, &often, NULL), setitimer(ITIMER_PROF, &often, NULL);
    while (ticks[SIGALRM] < 200 || ticks[SIGPROF] < 10) talk_to_self();
    setitimer(ITIMER_REAL, &never, NULL), setitimer(ITIMER_PROF, &never, NULL);
}

static void set_handlers(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    signal(SIGPROF, on_tick);
}

/* No thread of the library may take a signal that the program is waiting for. */
static void blocked_signal_waits(void) {
    sigset_t set;
    int number;
    sigemptyset(&set), sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGTERM);
    talk_to_self();
    CHECK(sigwait(&set, &number) == 0 && number == SIGTERM);
}

int main(void) {
    fork_before_init();
    set_handlers();
    CHECK(chdir("/") == 0);
    begin(MPI_THREAD_SINGLE);
    RUN(fork_after_init);
    RUN(own_fault_handler);
    RUN(own_timers);
    RUN(set_handlers);
    RUN(own_fault_handler);
    RUN(own_timers);
    RUN(blocked_signal_waits);
    return MPI_Finalize();
}
