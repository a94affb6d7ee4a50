//go:build (amd64 || arm64) && !race && !asan && !msan

/* The runtime's threads. Go code runs on stacks of its own, so theirs can be small.
 * And glibc reserves 64 MiB for each thread that calls malloc or free, as one does
 * that starts another. So one thread, the starter, starts them all. */
#define _GNU_SOURCE
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "footprint.h"

enum { STACK = 1 << 20, STACK_UNSEEN = 64 << 10, TRIES = 50, RETRY_MICROSECONDS = 10000 };

int __real_pthread_attr_init(pthread_attr_t *);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
void __real_x_cgo_thread_start(void *);
void __real_free(void *);

/* A program may define this to prepare each thread. The starter is number 0. */
HIDDEN __attribute__((weak)) void *navette_run_thread(int number, void *(*start)(void *), void *argument) {
    return (void)number, start(argument);
}

struct thread {
    int number;
    void *(*start)(void *), *argument;
    char *stack_top;
    void *freed; /* the argument, once the thread is done with it */
};

static __thread struct thread *self __attribute__((tls_model("initial-exec")));

static void *run(void *thread) {
    self = thread, self->stack_top = __builtin_frame_address(0);
    void *result = navette_run_thread(self->number, self->start, self->argument);
    __real_free(self->freed), __real_free(self), self = NULL;
    return result;
}

HIDDEN void __wrap_free(void *memory) {
    if (self && !self->freed && memory == self->argument)
        self->freed = memory;
    else
        __real_free(memory);
}

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total) {
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS) *(size_t *)total += object->dlpi_phdr[i].p_memsz;
    return (void)size, 0;
}

/* glibc takes the program's thread-local variables out of each stack. The first
 * call comes before there is any other thread of the runtime. */
HIDDEN int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
    static size_t size;
    if (!size) size = STACK, dl_iterate_phdr(add_thread_locals, &size);
    int code = __real_pthread_attr_init(attributes);
    return code ? code : pthread_attr_setstacksize(attributes, size);
}

/* The runtime asks only for the bounds of the stack that it runs on, and glibc would allocate.
 * A thread of the program has its own guard page, and may change stacks, so it gets no bounds. */
HIDDEN int __wrap_pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    (void)thread;
    if (!self) return pthread_attr_setstack(attributes, (void *)STACK_UNSEEN, SIZE_MAX / 2);
    return pthread_attr_setstack(attributes, self->stack_top - (STACK - STACK_UNSEEN), STACK - STACK_UNSEEN);
}

static _Noreturn void out_of_threads(int code) {
    struct rlimit limit;
    if (mmap(NULL, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) navette_out_of_memory(STACK);
    if (getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        dprintf(STDERR_FILENO, "navette: cannot start a thread: %s; your processes and threads are limited to %lu (ulimit -u), "
                               "or to fewer by a control group's pids.max\n", strerror(code), (unsigned long)limit.rlim_cur);
    else
        dprintf(STDERR_FILENO, "navette: cannot start a thread: %s; see the control group's pids.max\n", strerror(code));
    _exit(1);
}

static void create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    static int created;
    struct thread *thread = malloc(sizeof *thread);
    if (!thread) navette_out_of_memory(sizeof *thread);
    *thread = (struct thread){.number = __atomic_fetch_add(&created, 1, __ATOMIC_RELAXED), .start = start, .argument = argument};
    for (int tries = 1, code; (code = __real_pthread_create(id, attributes, run, thread)) != 0; tries++) {
        if (code != EAGAIN || tries == TRIES) out_of_threads(code);
        usleep(RETRY_MICROSECONDS);
    }
}

static struct {
    pthread_mutex_t mutex;
    sem_t asked, done;
    void *request;
} starter = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) continue;
}

static void *start_threads(void *unused) {
    for (;;) await(&starter.asked), __real_x_cgo_thread_start(starter.request), sem_post(&starter.done);
    return unused;
}

static void create_starter(void) {
    pthread_t id;
    pthread_attr_t attributes;
    sigset_t all, before;
    sem_init(&starter.asked, 0, 0), sem_init(&starter.done, 0, 0);
    __wrap_pthread_attr_init(&attributes), pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
    create(&id, &attributes, start_threads, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static pthread_once_t has_starter = PTHREAD_ONCE_INIT;

HIDDEN void __wrap_x_cgo_thread_start(void *request) {
    pthread_once(&has_starter, create_starter);
    pthread_mutex_lock(&starter.mutex);
    starter.request = request, sem_post(&starter.asked), await(&starter.done);
    pthread_mutex_unlock(&starter.mutex);
}

/* A library's runtime makes its first thread directly, on the thread that loads it. */
HIDDEN int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    if (!self) pthread_once(&has_starter, create_starter);
    create(id, attributes, start, argument);
    return 0;
}
