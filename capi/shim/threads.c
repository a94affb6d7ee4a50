/* The program's threads: their first call, their end, and calls that overlap. */
#include "shim.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIGNAL_STACK = 8 << 20, GUARD = 64 << 10, LOOK_MICROSECONDS = 20000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t adopted;
static bool any_adopted;
static int callers;
/* The first thread to call, which says nothing here while it is the only one; and whichever other is in a call. */
static struct thread *first, *calling;

static void dismiss(void *thread) {
    struct thread *self = thread;
    stack_t current;
    pthread_mutex_lock(&mutex);
    if (first == self) first = NULL;
    callers--;
    pthread_mutex_unlock(&mutex);
    if (!self->signal_stack) return;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == self->signal_stack) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap((char *)self->signal_stack - GUARD, GUARD + SIGNAL_STACK);
}

/* Go would give the thread an alternate stack of 32 KiB in its heap, where a
 * handler that asks for none in particular expects the room of a thread's stack. */
static void provide_signal_stack(struct thread *self) {
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE)) return;
    char *memory = mmap(NULL, GUARD + SIGNAL_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) navette_refuse("no memory is left for a thread that calls MPI", "; raise the limit on address space, ulimit -v");
    mprotect(memory, GUARD, PROT_NONE);
    self->signal_stack = memory + GUARD;
    sigaltstack(&(stack_t){.ss_sp = self->signal_stack, .ss_size = SIGNAL_STACK}, NULL);
}

/* Go unblocks some signals on a thread's first call, so that one is made here. */
void navette_adopt_thread(void) {
    struct thread *self = &navette_thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_mutex_lock(&mutex);
    if (any_adopted) {
        __atomic_store_n(&navette_careful, true, __ATOMIC_SEQ_CST);
    } else {
        any_adopted = true, first = self;
        pthread_key_create(&adopted, dismiss);
    }
    word living = ++callers;
    pthread_mutex_unlock(&mutex);
    pthread_setspecific(adopted, self);
    provide_signal_stack(self);
    navette_mute_valgrind(1);
    navette_gate(NAVETTE_CALL_NEW_THREAD, &living, 0);
    navette_mute_valgrind(-1);
    self->place = OUTSIDE;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool navette_is_query(int call) { return call >= NAVETTE_CALL_EXTENSIONS && navette_state.queries[call - NAVETTE_CALL_EXTENSIONS]; }

static bool in_lone_call(const struct thread *thread) {
    return thread && thread != &navette_thread && LOAD(thread->place) == INSIDE && !navette_is_query(thread->entry.call);
}

/* Returns false, and the other's call, if another thread is in one that must be alone. */
bool navette_begin_alone(struct navette_entry *other) {
    pthread_mutex_lock(&mutex);
    struct thread *rival = calling ? calling : in_lone_call(first) ? first : NULL;
    if (rival)
        *other = rival->entry;
    else
        calling = &navette_thread;
    pthread_mutex_unlock(&mutex);
    return !rival;
}

void navette_end_alone(void) {
    pthread_mutex_lock(&mutex);
    calling = NULL;
    pthread_mutex_unlock(&mutex);
}

/* Returns 0 if there is no telling. */
static int count_threads(void) {
    int count = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
    if (status) fclose(status);
    return count;
}

static int library_threads(void) { return LOAD(navette_library_threads) ? navette_library_threads() : 0; }

/* A process exits with its last thread, and those of the library must not count. */
static void *await_last_thread(void *unused) {
    enum { MAIN_AND_THIS = 2 };
    for (;; usleep(LOOK_MICROSECONDS)) {
        int own = library_threads();
        if (count_threads() == own + MAIN_AND_THIS && library_threads() == own) exit(0);
    }
    return unused;
}

static void on_end_of_main(void *unused) {
    pthread_t thread;
    if (!navette_forked) pthread_create(&thread, NULL, await_last_thread, unused);
}

__attribute__((constructor)) static void watch_main(void) {
    static pthread_key_t key;
    if (syscall(SYS_gettid) == getpid() && pthread_key_create(&key, on_end_of_main) == 0) pthread_setspecific(key, &key);
}
