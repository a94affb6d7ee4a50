/* Polling shared memory for a call, as recvInline does in engine/fastpath.go. It is brief: Go yields, nudges and sleeps. */
#ifndef NAVETTE_PROGRESS_H
#define NAVETTE_PROGRESS_H

#include "deliver.h"

enum { MOST_IDLE_POLLS = 2048, MOST_FRAMES = 1 << 14, FRAMES_PER_TURN = 32, MISSES_IN_C = 64 };

INLINE struct engine_peer *recent_peer(const vci_t *vci, uint64_t endpoint) {
    const struct engine_recentPeer *recent = &vci->process->recent[endpoint % RECENT_PEERS];
    return recent->endpoint == endpoint ? recent->peer : NULL;
}

/* A transport keeps frames for a flush. */
INLINE bool holds_frames(const vci_t *vci) { return LOAD(vci->process->held); }

/* A longer receive changes what wakes the process. */
INLINE bool may_post(int64_t size) { return size <= LONG_RECEIVE; }

/* Whether a message from a source, or from MPI_ANY_SOURCE, can only come through shared memory. */
INLINE bool comes_through_memory(const vci_t *vci, int source, uint64_t endpoint) {
    if (!vci->process->networked) return true;
    const struct engine_peer *from = source >= 0 ? recent_peer(vci, endpoint) : NULL;
    return from && from->ring;
}

struct poller {
    rank_t *rank;
    const struct shm_Polled *rings;
    int idle_polls; /* that are left */
    int frames, in_a_row;
    bool in_memory;  /* no network can bring what the call is after */
    bool left_to_go; /* there is work that C cannot do */
};

INLINE struct poller begin_polling(const vci_t *vci, bool waits, bool in_memory) {
    const struct engine_Process *process = vci->process;
    int64_t polls = process->pace.pollsPerYield;
    return (struct poller){
        .rank = vci->rank, .rings = process->rings, .idle_polls = !waits || !in_memory ? 0 : polls < MOST_IDLE_POLLS ? (int)polls : MOST_IDLE_POLLS,
        .in_memory = in_memory, .left_to_go = !process->rings || process->asleep || process->poller};
}

INLINE void count_frame(struct poller *poller, const struct shm_RingReader *ring) {
    poller->frames++;
    if (++poller->in_a_row < BEHIND_AFTER) return;
    for (int ahead = poller->in_a_row == BEHIND_AFTER ? 1 : CELLS_FETCHED; ahead <= CELLS_FETCHED; ahead++) fetch_ahead(ring, (uint64_t)ahead);
}

/* Takes the frames that a ring holds, up to the one that waiting is after. */
INLINE void drain(struct poller *poller, struct shm_RingReader *ring, struct inline_receive *waiting) {
    for (int left = FRAMES_PER_TURN; left > 0 && !(waiting && waiting->done); left--) {
        struct frame frame;
        enum head head = peek_frame(ring, &frame);
        if (head == EMPTY) return;
        if (!waiting) fetch_ahead(ring, 1);
        if (UNLIKELY(head == OTHER || !deliver(poller->rank, ring->Receiver.data, &frame, waiting))) {
            poller->left_to_go = true;
            return;
        }
        drop_frame(ring, &frame);
        count_frame(poller, ring);
    }
}

/* Gives each ring a turn. It returns false, with nothing taken, once the caller is to stop. */
INLINE bool poll_again(struct poller *poller, struct inline_receive *waiting) {
    const struct shm_Polled *rings = poller->rings;
    int before = poller->frames;
    if (UNLIKELY(poller->left_to_go |= before >= MOST_FRAMES || declines_by_chance())) return false;
    for (uint32_t i = 0; i < rings->Count; i++) drain(poller, rings->Readers[i], waiting);
    if (poller->frames > before) return true;
    poller->in_a_row = 0;
    poller->left_to_go |= LOAD(*rings->Inbound) || LOAD(rings->Chores) || LOAD(poller->rank->process->mu.wanted);
    return !poller->left_to_go && poller->idle_polls-- > 0;
}

/* Whether polling has ended only because nothing came, and Go would have found no more. */
INLINE bool found_nothing(const struct poller *poller) { return poller->in_memory && !poller->left_to_go; }

/* Whether a test that has polled in vain may say so. Now and then Go must, as it does more for one that fails. */
INLINE bool may_report_miss(const struct poller *poller) {
    struct engine_Process *process = poller->rank->process;
    if (!found_nothing(poller) || process->pace.pollsPerYield < MOST_IDLE_POLLS / 8) return false;
    return ++process->missesInC % MISSES_IN_C != 0;
}

/* Of a wait, a test or a probe. */
enum answer { INCOMPLETE, COMPLETE, DECLINED };

INLINE bool tell(int *flag, enum answer answer) {
    if (answer != DECLINED) *flag = answer == COMPLETE;
    return answer != DECLINED;
}

#endif
