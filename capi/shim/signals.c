/* A signal handler that interrupts Go code must run on the alternate stack, for
 * a goroutine's own is too small. Go adds SA_ONSTACK to the handlers that it
 * finds when it starts; these wrappers add it to those that are set later. */
#include "shim.h"

#include <dlfcn.h>
#include <signal.h>

#define EXPORT __attribute__((visibility("default")))

static bool guarding;
static int (*next_sigaction)(int, const struct sigaction *, struct sigaction *);
static sighandler_t (*next_signal)(int, sighandler_t), (*next_sysv_signal)(int, sighandler_t);

/* Done ahead of need, because a handler may set a handler and must not call dlsym. */
__attribute__((constructor)) static void find_next(void) {
    if (LOAD(next_sigaction)) return;
    next_signal = dlsym(RTLD_NEXT, "signal");
    next_sysv_signal = dlsym(RTLD_NEXT, "__sysv_signal");
    STORE(next_sigaction, dlsym(RTLD_NEXT, "sigaction"));
}

void navette_guard_signals(void) { STORE(guarding, true); }

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    struct sigaction guarded;
    find_next();
    if (action && LOAD(guarding)) {
        guarded = *action;
        guarded.sa_flags |= SA_ONSTACK;
        action = &guarded;
    }
    return next_sigaction(number, action, previous);
}

static sighandler_t guard(int number, sighandler_t previous) {
    struct sigaction current;
    if (previous != SIG_ERR && LOAD(guarding) && next_sigaction(number, NULL, &current) == 0) {
        current.sa_flags |= SA_ONSTACK;
        next_sigaction(number, &current, NULL);
    }
    return previous;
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
