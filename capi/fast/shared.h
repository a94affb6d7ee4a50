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

/* Most messages are a few words, for which a call of memcpy costs more than the copy. */
INLINE void copy_bytes(void *to, const void *from, size_t size) {
    char *t = to;
    const char *f = from;
    if (size > 32) {
        memcpy(t, f, size);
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
