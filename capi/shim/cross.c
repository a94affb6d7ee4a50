/* The ways between the program and Go: calls, and callbacks. */
#include "shim.h"

#include <stdlib.h>
#include <unistd.h>

__thread struct thread navette_thread;
bool navette_careful;

/* The top byte of a callback's address, which no address uses, picks its adapter. */
enum { ADAPTER_SHIFT = 56, ADAPTERS = 128 };
static adapter *adapters[ADAPTERS];

uintptr_t navette_adapt(adapter *through, uintptr_t function) {
    for (uintptr_t tag = 1; function && tag < ADAPTERS; tag++) {
        adapter *held = NULL;
        if (__atomic_compare_exchange_n(&adapters[tag], &held, through, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) || held == through)
            return function | tag << ADAPTER_SHIFT;
    }
    if (function) navette_refuse("internal error: ", "too many adapters of callbacks");
    return 0;
}

/* A function ignores the arguments that it does not have. */
static int invoke(uintptr_t function, const uintptr_t *w) {
    uintptr_t tag = function >> ADAPTER_SHIFT;
    if (tag) return LOAD(adapters[tag])(function ^ tag << ADAPTER_SHIFT, w);
    return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(w[0], w[1], w[2], w[3], w[4], w[5]);
}

/* A handler runs after Go has returned, so it may throw an exception or longjmp. */
static int call_error_handler(const word *words) {
    MPI_Comm object = (MPI_Comm)words[1];
    int code = (int)words[2];
    invoke(words[0], (uintptr_t[NAVETTE_CALLBACK_WORDS]){(uintptr_t)&object, (uintptr_t)&code});
    return words[3] == MPI_SUCCESS ? MPI_SUCCESS : code; /* the handler may have changed it, as in MPICH */
}

/* The program's code is to run in the middle of a call. This returns what step_back_in needs. */
static struct thread step_out(struct thread *self) {
    struct thread before = *self;
    self->callbacks++, self->asleep = false;
    leave(self);
    navette_mute_valgrind(-1);
    return before;
}

static void step_back_in(struct thread *self, const struct thread *before) {
    navette_mute_valgrind(1);
    self->entry = before->entry, self->frame = before->frame;
    __atomic_store_n(&self->place, before->place, __ATOMIC_RELEASE);
    self->callbacks--, self->asleep = before->asleep;
}

static int cross_carefully(struct thread *self, int call, word *words, uintptr_t caller);

/* A signal handler that has interrupted a sleep, or has jumped out of one, calls as a callback would. */
static int cross_from_sleep(struct thread *self, int call, word *words, uintptr_t caller) {
    struct thread before = step_out(self);
    int code = cross_carefully(self, call, words, caller);
    step_back_in(self, &before);
    return code;
}

__attribute__((noinline)) static int cross_carefully(struct thread *self, int call, word *words, uintptr_t caller) {
    if (navette_forked) navette_refuse_in_child(call, words);
    navette_load();
    if (self->asleep) return cross_from_sleep(self, call, words, caller);
    if (self->place == INSIDE || (self->place == NEWCOMER && navette_on_library_thread())) return navette_cross_by_proxy(call, words, caller);
    if (self->place == NEWCOMER) navette_adopt_thread();

    struct navette_entry other;
    bool alone = !self->callbacks && LOAD(navette_state.serial) && !navette_is_query(call);
    enter(self, call, caller);
    navette_mute_valgrind(1);
    if (alone && !navette_begin_alone(&other))
        navette_descend(NAVETTE_CALL_OVERLAP, (word[]){call, (word)caller, other.call, (word)other.caller}, caller, navette_gate, &self->frame);
    int code = navette_descend(call, words, caller, navette_gate, &self->frame);
    if (alone) navette_end_alone();
    navette_mute_valgrind(-1);
    leave(self);
    return code;
}

int navette_cross(int call, word *words, uintptr_t caller) {
    struct thread *self = &navette_thread;
    int code;
    if (__builtin_expect(self->place == OUTSIDE && !LOAD(navette_careful), true)) {
        enter(self, call, caller);
        code = navette_descend(call, words, caller, navette_gate, &self->frame);
        leave(self);
    } else {
        code = cross_carefully(self, call, words, caller);
    }
    return code == NAVETTE_CALL_HANDLER ? call_error_handler(words) : code;
}

struct callback {
    uintptr_t function;
    const uintptr_t *words;
};

static int run_callback(void *argument) {
    const struct callback *callback = argument;
    return invoke(callback->function, callback->words);
}

int navette_call_back(uintptr_t function, const uintptr_t *words) {
    struct thread before = step_out(&navette_thread);
    int code = navette_atop_program(run_callback, &(struct callback){function, words});
    step_back_in(&navette_thread, &before);
    return code;
}

/* A signal handler that exits from a call at work leaves nothing in a state to finish. */
static void at_exit(void) {
    if (!navette_forked && (navette_thread.place != INSIDE || navette_thread.asleep) && !navette_on_library_thread()) cross(NAVETTE_CALL_AT_EXIT, NULL);
}

void navette_call_at_exit(void) { atexit(at_exit); }
