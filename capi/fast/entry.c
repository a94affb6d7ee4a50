/* Whether a call may try the fast path, in the unusual cases. */
#include "shared.h"

#include <pthread.h>

const uint32_t navette_mirror_fingerprint = MIRROR_FINGERPRINT;
struct bind_fastPath navette_root;
bool navette_always_fast;

/* A xorshift generator for each thread, so that a run of one thread can be repeated. */
bool navette_declines_by_chance(void) {
    static __thread uint32_t state = 1;
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return state % 4 == 0;
}

static void copy_root(void) {
    navette_root = *(const struct bind_fastPath *)navette_state.fast_root;
    STORE(navette_always_fast, !navette_state.declines_at_random);
}

/* Where threads have promised not to overlap, the crossing is what finds that they do. */
bool navette_may_be_fast(void) {
    if (!LOAD(navette_state.fast_root) || navette_forked || (LOAD(navette_careful) && LOAD(navette_state.serial))) return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, copy_root);
    return !declines_by_chance();
}

void navette_cross_from_fast(int call, word *words) {
    struct navette_entry entry = navette_thread.entry;
    leave(&navette_thread);
    navette_cross(call, words, entry.caller);
    enter(&navette_thread, entry.call, entry.caller);
}
