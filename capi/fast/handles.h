/* The program's arguments: handles, buffers, ranks and statuses. The twin of package handle, and of bind's readers. */
#ifndef NAVETTE_HANDLES_H
#define NAVETTE_HANDLES_H

#include "shared.h"

#define SLOT_MASK ((1ull << HANDLE_SLOT_BITS) - 1)
#define ONE_USE (1ull << 32)
#define VACANCY (1ull << 31 | 1)

INLINE struct handle_slot *find_slot(const struct handle_Table *table, const void *handle) {
    __auto_type slots = LOAD(table->slots);
    uint64_t h = (uintptr_t)handle;
    if (UNLIKELY(!slots || (h & SLOT_MASK) >= (uint64_t)slots->len)) return NULL;
    struct handle_slot *slot = slots->at[h & SLOT_MASK];
    return slot && (slot->handle == h || (uint32_t)slot->handle == h) ? slot : NULL;
}

INLINE void *find_object(struct handle_Table *table, const void *handle) {
    struct handle_slot *slot = find_slot(table, handle);
    return slot ? slot->Object : NULL;
}

INLINE struct bind_Comm *find_comm(MPI_Comm handle) {
    struct bind_Comm *comm = find_object(root()->comms, handle);
    return comm && !LOAD(comm->Comm->state->freed) ? comm : NULL;
}

/* A buffer whose memory is the host's, and in wire form. */
struct bytes {
    char *at;
    int64_t size;
};

INLINE bool overlap(struct bytes a, struct bytes b) { return a.at < b.at + b.size && b.at < a.at + a.size; }

INLINE bool find_bytes(struct bytes *bytes, const void *buffer, MPI_Count count, MPI_Datatype handle) {
    const struct bind_Datatype *datatype = find_object(root()->datatypes, handle);
    if (UNLIKELY(!datatype)) return false;
    const struct datatype_Type *type = datatype->Type;
    if (UNLIKELY((uint64_t)count > (uint64_t)type->wireUpTo || !LOAD(type->committed))) return false;
    if (UNLIKELY((uintptr_t)buffer < NAVETTE_FIRST_ADDRESS)) {
        *bytes = (struct bytes){0};
        return count == 0;
    }
    bytes->at = (char *)buffer + type->wire.offset;
    return !__builtin_mul_overflow(count, type->size, &bytes->size) && (uint64_t)bytes->size <= INT32_MAX && !on_device(bytes->at);
}

/* The rank must be in the group. */
INLINE uint64_t endpoint_of(const struct group_Group *group, int64_t rank) {
    if (group->stride) return group->first + (uint64_t)(rank * group->stride);
    const struct group_run *run = group->runs.at;
    for (int64_t left = group->runs.len; left > 1; left -= left / 2)
        if (run[left / 2].rank <= rank) run += left / 2;
    return run->First + (uint64_t)((rank - run->rank) * run->Stride);
}

/* The slots of requests and messages come from the pools of their VCI. */
#define VCI_OF(slot, pool) ((vci_t *)((char *)(slot)->Pool - offsetof(vci_t, pool)))

INLINE bool lock_pool(struct handle_Pool *pool) { return pool->Serial || !__atomic_exchange_n(&pool->held, 1, __ATOMIC_ACQUIRE); }

INLINE void unlock_pool(struct handle_Pool *pool) {
    if (!pool->Serial) STORE(pool->held, 0);
}

INLINE bool lock_engine_and(vci_t *vci, struct handle_Pool *pool) {
    if (!lock_engine(vci)) return false;
    if (lock_pool(pool)) return true;
    unlock_engine(vci);
    return false;
}

INLINE void unlock_engine_and(vci_t *vci, struct handle_Pool *pool) { unlock_pool(pool), unlock_engine(vci); }

/* Returns the slot that the next object will have, or null. */
INLINE struct handle_slot *next_slot(const struct handle_Pool *pool) { return pool->vacant.len ? pool->vacant.at[pool->vacant.len - 1] : NULL; }

/* Gives the program that slot. */
INLINE void *issue_slot(struct handle_Pool *pool, struct handle_slot *slot) {
    pool->vacant.len--;
    return (void *)(slot->handle ^= VACANCY);
}

INLINE bool may_vacate(const struct handle_Pool *pool, int64_t count) { return pool->vacant.cap - pool->vacant.len >= count; }

INLINE void vacate_slot(struct handle_Pool *pool, struct handle_slot *slot) {
    slot->handle = (slot->handle + ONE_USE) ^ VACANCY;
    if (UNLIKELY(slot->handle < ONE_USE)) slot->handle += ONE_USE;
    pool->vacant.at[pool->vacant.len++] = slot;
}

/* Undoes the last of those. */
static inline void restore_slot(struct handle_Pool *pool) {
    struct handle_slot *slot = pool->vacant.at[--pool->vacant.len];
    slot->handle = (slot->handle ^ VACANCY) - ONE_USE;
    if (slot->handle < ONE_USE) slot->handle -= ONE_USE;
}

INLINE struct bind_request *request_in(struct handle_slot *slot) { return (struct bind_request *)slot->Object; }

/* It is not persistent, generalized or followed, and has no outcome but success. */
INLINE bool is_plain(const struct bind_request *r) {
    return !((uintptr_t)r->start | (uintptr_t)r->general | (uintptr_t)r->parts | (uintptr_t)r->follower | (uintptr_t)r->Request.errorStatus);
}

/* Go clears what an unusual request has left in its slot. */
INLINE struct handle_slot *next_request(const vci_t *vci) {
    struct handle_slot *slot = next_slot(&vci->requests);
    return slot && is_plain(request_in(slot)) ? slot : NULL;
}

/* The slot's Request is filled in. */
INLINE MPI_Request issue_request(struct handle_slot *slot, struct bind_Comm *comm) {
    struct bind_request *request = request_in(slot);
    request->owner = &comm->owner, request->collective = false, request->inactive = false;
    return issue_slot(&comm->owner.vci->requests, slot);
}

struct outcome {
    int32_t source, tag;
    int64_t bytes;
};

static const struct outcome empty_outcome = {MPI_ANY_SOURCE, MPI_ANY_TAG, 0}, proc_null_outcome = {MPI_PROC_NULL, MPI_ANY_TAG, 0};

INLINE void resolve(struct engine_Request *request, struct outcome o) {
    request->op = NULL, request->bytes = o.bytes, request->source = o.source - MPI_ANY_SOURCE, request->tag = o.tag - MPI_ANY_TAG;
}

INLINE struct outcome outcome_of(const struct engine_Request *request) {
    return (struct outcome){request->source + MPI_ANY_SOURCE, request->tag + MPI_ANY_TAG, request->bytes};
}

/* It leaves MPI_ERROR alone; see the Go type Status for the rest. */
INLINE void set_status(MPI_Status *status, struct outcome o) {
    if (!status) return;
    status->MPI_SOURCE = o.source, status->MPI_TAG = o.tag;
    status->MPI_internal[0] = (int)o.bytes, status->MPI_internal[1] = (int)(o.bytes >> 32), status->MPI_internal[2] = false;
}

INLINE void set_empty_status(MPI_Status *status) {
    set_status(status, empty_outcome);
    if (status) status->MPI_ERROR = MPI_SUCCESS;
}

#endif
