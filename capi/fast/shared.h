/* The way to Go's data, and the engine's lock. */
#ifndef NAVETTE_SHARED_H
#define NAVETTE_SHARED_H

#include "fast.h"

#include <sched.h>
#include <stddef.h>
#include <string.h>

#include "mirror.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), false)

typedef struct engine_Rank rank_t;
typedef struct bind_vci vci_t;

#pragma GCC visibility push(hidden)
/* A copy of Go's, which saves a load at the start of every chain of them. */
extern struct bind_fastPath navette_root;
bool navette_declines_by_chance(void);
/* Makes one of the calls of link.h in the middle of a fast one. No lock may be held. */
void navette_cross_from_fast(int call, word *words);
#pragma GCC visibility pop

INLINE const struct bind_fastPath *root(void) { return &navette_root; }

INLINE bool declines_by_chance(void) { return UNLIKELY(navette_state.declines_at_random) && navette_declines_by_chance(); }

/* No rank is finalized, watched, or troubled by a failure. It needs no lock, and holds for as long as that is held. */
INLINE bool is_usual(const rank_t *rank) { return !LOAD(rank->slowPath) && !LOAD(rank->watched); }

INLINE void unlock_engine(const vci_t *vci) { STORE(vci->process->mu.held, 0); }

/* It neither waits nor passes those who do. */
INLINE bool lock_engine(const vci_t *vci) {
    struct engine_mutex *mutex = &vci->process->mu;
    if (UNLIKELY(LOAD(mutex->wanted) || __atomic_exchange_n(&mutex->held, 1, __ATOMIC_ACQUIRE))) return false;
    if (is_usual(vci->rank)) return true;
    unlock_engine(vci);
    return false;
}

/* The twin of YieldQuickly in engine/pace.go, for a wait that has made so many. No lock may be held. */
INLINE bool yield_quickly(const vci_t *vci, int *made) {
    int32_t *left = &vci->process->pace.quickYields;
    if (*made == QUICK_YIELDS_PER_WAIT || LOAD(*left) <= 0 || __atomic_sub_fetch(left, 1, __ATOMIC_RELAXED) < 0) return false;
    ++*made;
    sched_yield();
    return true;
}

/* From just over 2 KiB memcpy uses REP MOVSB, for which AMD's Zen 3 takes fifteen times as long if the destination lies 1 to 31
 * bytes further into its page than the source. Just so does a large block from malloc lie to the start of a ring or a cell. */
enum { VECTOR_COPY = 2048 };
INLINE bool nearly_alias(const void *to, const void *from) { return ((uintptr_t)to - (uintptr_t)from - 1) % 4096 < 31; }

static __attribute__((noinline, unused)) void copy_in_pieces(char *to, const char *from, size_t size) {
    for (size_t piece = VECTOR_COPY; size; to += piece, from += piece, size -= piece) {
        if (piece > size) piece = size;
        __asm__("" : "+r"(piece)); /* or the compiler, which knows a bound, would put in that instruction itself */
        memcpy(to, from, piece);
    }
}

/* Most messages are a few words, for which a call of memcpy costs more than the copy. */
INLINE void copy_bytes(void *to, const void *from, size_t size) {
    char *t = to;
    const char *f = from;
    if (size > 32) {
        if (UNLIKELY(size > VECTOR_COPY && nearly_alias(t, f))) copy_in_pieces(t, f, size);
        else memcpy(t, f, size);
    } else if (size >= 16) {
        memcpy(t, f, 16), memcpy(t + size - 16, f + size - 16, 16);
    } else if (size >= 8) {
        memcpy(t, f, 8), memcpy(t + size - 8, f + size - 8, 8);
    } else if (size >= 4) {
        memcpy(t, f, 4), memcpy(t + size - 4, f + size - 4, 4);
    } else if (size) {
        t[0] = f[0], t[size / 2] = f[size / 2], t[size - 1] = f[size - 1];
    }
}

#endif
