/* Waits and tests. They retire plain requests, and poll for those that an eager message may complete. */
#include "progress.h"

INLINE struct handle_slot *slot_of(MPI_Request request) { return find_slot(root()->requests, request); }

INLINE struct engine_operation *in_flight(struct handle_slot *slot) { return request_in(slot)->Request.op; }

INLINE bool is_ours(const vci_t *vci, struct handle_slot *slot) {
    return slot && slot->Pool == &vci->requests && is_plain(request_in(slot)) && (!in_flight(slot) || is_plain_receive(in_flight(slot)));
}

/* Locks and returns the VCI of the first request, or null. Go has the lists that mix several. */
INLINE vci_t *lock_vci_of(int count, const MPI_Request *requests) {
    int first = 0;
    while (first < count && requests[first] == MPI_REQUEST_NULL) first++;
    struct handle_slot *slot = first < count ? slot_of(requests[first]) : NULL;
    if (!slot && first < count) return NULL;
    vci_t *vci = slot ? VCI_OF(slot, requests) : root()->firstVCI;
    return lock_engine(vci) ? vci : NULL;
}

INLINE bool is_in_memory(const vci_t *vci, const struct engine_operation *op) { return comes_through_memory(vci, (int)op->Source, op->Peer); }

INLINE enum answer miss(const struct poller *poller, bool waits) { return (waits ? found_nothing(poller) : may_report_miss(poller)) ? INCOMPLETE : DECLINED; }

/* A request that is in the array twice is not found the second time. All is then undone, for Go to name that error. */
INLINE bool retire_all(struct handle_Pool *pool, int count, MPI_Request *requests, MPI_Status *statuses) {
    __auto_type vacant = &pool->vacant;
    int64_t next = vacant->len;
    for (int i = 0; i < count; i++) {
        struct handle_slot *slot = slot_of(requests[i]);
        if (slot) {
            vacate_slot(pool, slot);
        } else if (UNLIKELY(requests[i] != MPI_REQUEST_NULL)) {
            while (vacant->len > next) restore_slot(pool);
            return false;
        }
    }
    for (int i = 0; i < count; i++) {
        if (statuses && requests[i] == MPI_REQUEST_NULL)
            set_empty_status(&statuses[i]);
        else if (statuses)
            set_status(&statuses[i], outcome_of(&request_in(vacant->at[next++])->Request));
        requests[i] = MPI_REQUEST_NULL;
    }
    return true;
}

INLINE enum answer lock_and_retire(struct handle_Pool *pool, int count, MPI_Request *requests, MPI_Status *statuses) {
    if (!lock_pool(pool)) return DECLINED;
    bool retired = may_vacate(pool, count) && retire_all(pool, count, requests, statuses);
    unlock_pool(pool);
    return retired ? COMPLETE : DECLINED;
}

INLINE enum answer complete_all(vci_t *vci, int count, MPI_Request *requests, MPI_Status *statuses, bool waits) {
    int pending = 0; /* one past the last that is in flight */
    bool in_memory = true, networked = vci->process->networked;
    for (int i = 0; i < count; i++) {
        struct handle_slot *slot = slot_of(requests[i]);
        if (!is_ours(vci, slot) && requests[i] != MPI_REQUEST_NULL) return DECLINED;
        if (slot && in_flight(slot)) pending = i + 1, in_memory = in_memory && (!networked || is_in_memory(vci, in_flight(slot)));
    }
    if (pending) {
        struct poller poller = begin_polling(vci, waits, in_memory);
        for (; pending > 0; pending--) { /* the last is likely to complete last */
            struct handle_slot *slot = slot_of(requests[pending - 1]);
            while (slot && in_flight(slot) && poll_again(&poller, NULL)) continue;
            if (slot && in_flight(slot)) break;
        }
        if (pending) return miss(&poller, waits);
    }
    return lock_and_retire(&vci->requests, count, requests, statuses);
}

INLINE enum answer lock_and_complete_all(int count, MPI_Request *requests, MPI_Status *statuses, bool waits) {
    for (int yields = 0;;) {
        vci_t *vci = count >= 0 && requests ? lock_vci_of(count, requests) : NULL;
        if (!vci) return DECLINED;
        enum answer answer = holds_frames(vci) ? DECLINED : complete_all(vci, count, requests, statuses, waits);
        unlock_engine(vci);
        if (answer != INCOMPLETE || !waits || !yield_quickly(vci, &yields)) return answer;
    }
}

INLINE bool wait_all(int count, MPI_Request *requests, MPI_Status *statuses) { return lock_and_complete_all(count, requests, statuses, true) == COMPLETE; }

bool navette_fast_Wait(MPI_Request *request, MPI_Status *status) { return wait_all(1, request, status); }

bool navette_fast_Test(MPI_Request *request, int *flag, MPI_Status *status) { return flag && tell(flag, lock_and_complete_all(1, request, status, false)); }

bool navette_fast_Waitall(int count, MPI_Request *requests, MPI_Status *statuses) { return wait_all(count, requests, statuses); }

bool navette_fast_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses) {
    return flag && tell(flag, lock_and_complete_all(count, requests, statuses, false));
}

static bool all_valid(int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++)
        if (!slot_of(requests[i]) && requests[i] != MPI_REQUEST_NULL) return false;
    return true;
}

/* What a look through a list finds, if no request is complete. */
enum { ALL_IN_MEMORY = -1, ALL_IN_FLIGHT = -2, NOT_OURS = -3 };

/* Programs test lists in their inner loops, so an operation in flight gets only the checks that a miss needs. */
INLINE int first_complete(const vci_t *vci, int count, const MPI_Request *requests) {
    const struct handle_Table *table = root()->requests;
    bool networked = vci->process->networked;
    int none = NOT_OURS;
    for (int i = 0; i < count; i++) {
        struct handle_slot *slot = find_slot(table, requests[i]);
        if (UNLIKELY(!slot)) {
            if (requests[i] == MPI_REQUEST_NULL) continue;
            return NOT_OURS;
        }
        if (UNLIKELY(slot->Pool != &vci->requests)) return NOT_OURS;
        const struct engine_operation *op = in_flight(slot);
        if (!op) return is_plain(request_in(slot)) && all_valid(count - i, requests + i) ? i : NOT_OURS;
        if (UNLIKELY(!op->plain || op->stage != STAGE_QUEUED)) return NOT_OURS;
        if (none != ALL_IN_FLIGHT) none = !networked || is_in_memory(vci, op) ? ALL_IN_MEMORY : ALL_IN_FLIGHT;
    }
    return none;
}

INLINE enum answer complete_any(vci_t *vci, int count, MPI_Request *requests, int *index, MPI_Status *status, bool waits) {
    int found = first_complete(vci, count, requests);
    if (found == ALL_IN_MEMORY || found == ALL_IN_FLIGHT) {
        struct poller poller = begin_polling(vci, waits, found == ALL_IN_MEMORY);
        for (int64_t posted = vci->rank->posted.queue.length; found < 0 && poll_again(&poller, NULL);)
            if (posted != vci->rank->posted.queue.length) found = first_complete(vci, count, requests), posted = vci->rank->posted.queue.length;
        if (found < 0 && found != NOT_OURS) return *index = MPI_UNDEFINED, miss(&poller, waits);
    }
    if (found == NOT_OURS) return DECLINED;
    *index = found;
    return lock_and_retire(&vci->requests, 1, &requests[found], status);
}

/* Go has a wait set for a long list. */
INLINE enum answer lock_and_complete_any(int count, MPI_Request *requests, int *index, MPI_Status *status, bool waits) {
    for (int yields = 0;;) {
        vci_t *vci = count > 0 && count <= SHORT_LIST && requests && index ? lock_vci_of(count, requests) : NULL;
        if (!vci) return DECLINED;
        enum answer answer = holds_frames(vci) ? DECLINED : complete_any(vci, count, requests, index, status, waits);
        unlock_engine(vci);
        if (answer != INCOMPLETE || !waits || !yield_quickly(vci, &yields)) return answer;
    }
}

bool navette_fast_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status) {
    return lock_and_complete_any(count, requests, index, status, true) == COMPLETE;
}

bool navette_fast_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status) {
    return flag && tell(flag, lock_and_complete_any(count, requests, index, status, false));
}
