//go:build linux

/* The loader may start the Go runtime with a long timer slack, which is meant for
 * the runtime's monitor thread alone: see shim/loader.c. Threads inherit it, and
 * the monitor is the second that the runtime creates, so it is dropped after that. */
#include <sys/prctl.h>

#include "link.h"

enum { MONITOR = 2, USUAL_SLACK_NS = 50000 };

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

__attribute__((visibility("hidden")))
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    static int created;
    int number = __atomic_add_fetch(&created, 1, __ATOMIC_RELAXED);
    int code = __real_pthread_create(thread, attributes, start, argument);
    if (number == MONITOR && prctl(PR_GET_TIMERSLACK) == NAVETTE_MONITOR_SLACK_NS) prctl(PR_SET_TIMERSLACK, (unsigned long)USUAL_SLACK_NS);
    return code;
}
