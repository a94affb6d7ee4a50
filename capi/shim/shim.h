/* libmpi_abi is thin: it holds the entry points and loads the Go library at the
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

/* MPI_name is a weak alias of PMPI_name, which a profiling tool may replace. */
#define ENTRY(name) extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)));

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

/* caller is the return address in the program. */
typedef int gate(int call, word *words, uintptr_t caller);

#pragma GCC visibility push(hidden)
extern const uint32_t navette_fingerprint;
extern struct navette_state navette_state;
/* The way into Go, or whatever stands in for it before loading and after a fork. */
extern gate *navette_gate;
/* The program has promised that only one thread will call. */
extern bool navette_one_caller;
extern __thread struct navette_entry navette_last_entry __attribute__((tls_model("initial-exec")));

int navette_call_handler(const word *words);
void navette_guard_signals(void);
#pragma GCC visibility pop

/* Inlined, so that the return address is that of the entry point. */
__attribute__((always_inline)) static inline int cross(int call, word *words) {
    navette_last_entry = (struct navette_entry){call, (uintptr_t)__builtin_return_address(0)};
    int code = LOAD(navette_gate)(call, words, navette_last_entry.caller);
    return code == NAVETTE_CALL_HANDLER ? navette_call_handler(words) : code;
}

#endif
