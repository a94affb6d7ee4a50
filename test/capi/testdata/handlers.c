/* One rank, which loads the library that the argument names, as Python does, or is linked to it.
 * Its handlers, masks and floating-point traps must work as they would without it. */
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void *library;
#define CALL(name, ...) CHECK(((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__) == MPI_SUCCESS)

/* It makes garbage, so the runtime collects now and then. */
static void work(void) {
    static __thread int out[1000], in[1000];
    MPI_Comm copy;
    out[999]++;
    CALL(MPI_Comm_dup, MPI_COMM_SELF, &copy);
    CALL(MPI_Sendrecv, out, 1000, MPI_INT, 0, 0, in, 1000, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
    CALL(MPI_Comm_free, &copy);
    CHECK(in[999] == out[999]);
}

static volatile sig_atomic_t ticks;
static pthread_t worker;

static void checkpoint(int number) {
    volatile char block[1 << 20];
    for (size_t i = 0; i < sizeof block; i += 16) block[i] = (char)number;
    ticks += block[0] == number && pthread_equal(pthread_self(), worker);
}

static void *work_under_fire(void *flags) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = checkpoint, .sa_flags = *(int *)flags}, NULL);
    worker = pthread_self(), ticks = 0;
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 2000000}}, NULL);
    while (ticks < 40) work();
    timer_delete(timer);
    return NULL;
}

static void handlers_have_room(void) {
    for (int onstack = 0; onstack < 2; onstack++) {
        int flags = onstack ? SA_ONSTACK : 0;
        pthread_t thread;
        work_under_fire(&flags);
        CHECK(pthread_create(&thread, NULL, work_under_fire, &flags) == 0 && pthread_join(thread, NULL) == 0);
    }
}

static char *page;

static void unprotect(int number) { (void)number, ticks++, mprotect(page, 1, PROT_READ | PROT_WRITE); }

/* Checkpointing libraries and garbage collectors watch pages so. */
static void a_fault_in_a_call_can_be_mended(void) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unprotect), ticks = 0;
    CALL(MPI_Sendrecv, "text", 5, MPI_CHAR, 0, 0, page, 5, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(ticks == 1 && strcmp(page, "text") == 0);
    signal(SIGSEGV, SIG_DFL);
}

static void blocked_signals_wait(const sigset_t *blocked) {
    sigset_t now;
    pthread_sigmask(SIG_SETMASK, NULL, &now);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(blocked, number) != 1) continue;
        sigset_t one;
        int taken;
        CHECK(sigismember(&now, number));
        kill(getpid(), number);
        usleep(10000);
        sigemptyset(&one), sigaddset(&one, number), sigpending(&now);
        CHECK(sigismember(&now, number) && sigwait(&one, &taken) == 0);
        pthread_sigmask(SIG_SETMASK, NULL, &now);
    }
}

static void the_library_sets_off_no_trap(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    for (int i = 0; i < 30000; i++) work();
    fedisableexcept(FE_ALL_EXCEPT);
}

int main(int argc, char **argv) {
    int provided;
    sigset_t blocked;
    library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD), sigaddset(&blocked, SIGPROF), sigaddset(&blocked, SIGURG), sigaddset(&blocked, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    CALL(MPI_Init_thread, NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    handlers_have_room();
    a_fault_in_a_call_can_be_mended();
    the_library_sets_off_no_trap();
    blocked_signals_wait(&blocked);
    CALL(MPI_Finalize);
    return puts("done") < 0;
}
