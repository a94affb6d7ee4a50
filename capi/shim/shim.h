/* The library of each ABI is thin: it holds the entry points and loads the Go library at the
 * first call that needs it. Until then the process has no Go runtime, no extra
 * thread and no extra signal handler, and may fork freely. */
#ifndef NAVETTE_SHIM_H
#define NAVETTE_SHIM_H

#define _GNU_SOURCE
#include <stdbool.h>

#pragma GCC visibility push(default)
#include "../include/mpi.h"
#pragma GCC visibility pop

#include "../core/link.h"

/* An argument: an integer, a handle or an address. */
typedef intptr_t word;
_Static_assert(sizeof(word) == sizeof(MPI_Count), "the C interface needs a 64-bit machine");

#define EXPORTED __attribute__((visibility("default")))

/* Inlined into an entry point, so that the return address is that of the entry point. */
#define INLINE __attribute__((always_inline)) static inline

/* Begins the definition of Pname, and makes name a weak alias that a profiling tool may replace.
 * Only the assembler sees these names, since mpi.h may have declared them with other types. */
#define ENTRY(name, returns, parameters)                                                              \
    EXPORTED returns entry_##name parameters __asm__("P" #name);                                      \
    EXPORTED returns weak_##name parameters __asm__(#name) __attribute__((weak, alias("P" #name))); \
    returns entry_##name parameters

#define SYNONYM(name, of)                                                                                   \
    EXPORTED extern __typeof__(entry_##of) entry_##name __asm__("P" #name) __attribute__((alias("P" #of))); \
    EXPORTED extern __typeof__(entry_##of) weak_##name __asm__(#name) __attribute__((weak, alias("P" #of)));

/* These are Go's atomic load and sharedmem.StoreRelease. Where that store is fenced, a sleeper takes no second
 * look, so no LOAD may pass a STORE. A load that only acquires would, as arm64's LDAPR. */
#ifdef __x86_64__
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#else
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#endif

/* caller is the return address in the program. */
typedef int gate(int call, word *words, uintptr_t caller);

/* What the library knows of a thread. */
struct thread {
    /* A callback runs outside. A thread that is inside and calls again is in a signal handler. */
    enum { NEWCOMER, OUTSIDE, INSIDE } place;
    int callbacks; /* that it is in */
    bool asleep;   /* in C, from where Go can be entered again */
    struct navette_entry entry;
    void *frame; /* of navette_descend, while it is in a call */
    void *signal_stack;
};

enum { STACK_DEPTH = 64 };

#pragma GCC visibility push(hidden)
/* These identify the numbering of the calls, and the layout of what the fast path shares. */
extern const uint32_t navette_fingerprint, navette_mirror_fingerprint;
extern const char *const navette_call_names[];
/* Of each ABI: the way from its library to the directory lib, and what the core is to know of it. */
extern const char navette_to_lib[];
void navette_describe_abi(struct navette_state *state);
extern struct navette_state navette_state;
extern __thread struct thread navette_thread __attribute__((tls_model("initial-exec")));

/* loader.c */
extern gate *navette_gate;
extern bool (*navette_on_library_thread)(void);
extern int (*navette_library_threads)(void);
extern void (*navette_end_library_threads)(void);
extern bool navette_forked;
void navette_load(void);
/* The path of an installed file, given from the directory lib. The size is PATH_MAX. */
void navette_path(char *path, const char *relative);
_Noreturn void navette_refuse(const char *cause, const char *detail);

/* cross.c */
/* Set when calls need more care than those of one thread that has called before. */
extern bool navette_careful;
int navette_cross(int call, word *words, uintptr_t caller);
int navette_call_back(uintptr_t function, const uintptr_t *words);
void navette_call_at_exit(void);
/* Calls function, which is of another ABI or language, with the arguments that the standard ABI's would get. */
typedef int adapter(uintptr_t function, const uintptr_t *words);
/* Returns what to give the core in place of function, so that it is called through the adapter. Null stays null. */
uintptr_t navette_adapt(adapter *through, uintptr_t function);

/* threads.c */
void navette_adopt_thread(void);
bool navette_begin_alone(struct navette_entry *other);
void navette_end_alone(void);
bool navette_is_query(int call);

/* strays.c */
int navette_cross_by_proxy(int call, word *words, uintptr_t caller);
_Noreturn void navette_refuse_in_child(int call, const word *words);

/* frames.S */
int navette_descend(int call, word *words, uintptr_t caller, gate *go, void **frame);
int navette_atop(void *argument, int (*function)(void *), void *frame);

/* stack.c */
/* Calls a function so that debuggers and unwinders see the program's frames below it. */
int navette_atop_program(int (*function)(void *), void *argument);
int navette_program_stack(uintptr_t *returns, int room);
int navette_interrupted_stack(uintptr_t *returns, int room);
void navette_print_stack(const uintptr_t *returns, int depth);
void navette_sleep(uint32_t *woken);

/* crash.c and signals.c */
void navette_report_crashes(void);
void navette_guard_signals(void);

/* cuda.c */
extern struct navette_watch navette_watch;
void navette_watch_loads(void);
void *navette_loaded_driver(void);
bool navette_supports_cuda(void);
bool navette_on_device(uintptr_t address);

/* memcheck.c */
void navette_find_memory_checker(void);
void navette_mute_valgrind(int change);
#pragma GCC visibility pop

INLINE bool on_device(const void *address) {
    return __builtin_expect(LOAD(*LOAD(navette_watch.loads)) != LOAD(navette_watch.seen), false) && navette_on_device((uintptr_t)address);
}

INLINE void enter(struct thread *self, int call, uintptr_t caller) {
    self->entry = (struct navette_entry){call, caller};
    STORE(self->place, INSIDE);
}

INLINE void leave(struct thread *self) { STORE(self->place, OUTSIDE); }

INLINE int cross(int call, word *words) {
    return navette_cross(call, words, (uintptr_t)__builtin_return_address(0));
}

#endif
