/* A handler that interrupts Go must not run on a goroutine's small stack. These
 * wrappers move handlers to the alternate stack, but only a program that links
 * this library directly calls them. So on x86-64 the program's threads get large
 * goroutine stacks instead, and only faults, which also strike the library's own
 * threads, are moved. Elsewhere Go keeps data below its stack pointer. */
#include "shim.h"

#include <dlfcn.h>
#include <signal.h>

#define EXPORT __attribute__((visibility("default")))

static bool guarding;
static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t), (*next_sysv_signal)(int, sighandler_t);

/* Where only another library needs this one, libc comes before it, and nothing after. */
static void *find_in_libc(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : dlsym(RTLD_DEFAULT, name);
}

/* Done ahead of need, because a handler may set a handler and must not call dlsym. */
__attribute__((constructor)) static void find_next(void) {
    if (LOAD(next_sigaction)) return;
    next_signal = find_in_libc("signal");
    next_sysv_signal = find_in_libc("__sysv_signal");
    STORE(next_sigaction, find_in_libc("sigaction"));
}

static bool must_move(int number) {
#ifdef __x86_64__
    if (number != SIGSEGV && number != SIGBUS && number != SIGFPE) return false;
#endif
    return (void)number, LOAD(guarding);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    struct sigaction guarded;
    find_next();
    if (action && must_move(number)) {
        guarded = *action;
        guarded.sa_flags |= SA_ONSTACK;
        action = &guarded;
    }
    return next_sigaction(number, action, previous);
}

static sighandler_t guard(int number, sighandler_t previous) {
    struct sigaction current;
    if (previous != SIG_ERR && must_move(number) && next_sigaction(number, NULL, &current) == 0) {
        current.sa_flags |= SA_ONSTACK;
        next_sigaction(number, &current, NULL);
    }
    return previous;
}

void navette_guard_signals(void) {
    find_next();
    STORE(guarding, true);
    for (int number = 1; number < NSIG; number++) guard(number, SIG_DFL);
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    find_next();
    return guard(number, next_signal(number, handler));
}

/* This is what signal means in a program compiled as strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    find_next();
    return guard(number, next_sysv_signal(number, handler));
}
