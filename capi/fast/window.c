/* Accesses to targets whose memory this process can address, and their flushes: the twin of package rma.
 * They need no lock. Go opens and closes the epochs, and admits each target at its first access. */
#include "handles.h"
#include "kernels.h"

/* Beyond this many bytes, Go's vector kernels make up for the crossing. */
enum { LONGEST_ACCUMULATION = 512 };

INLINE struct rma_Window *find_window(MPI_Win handle) {
    const struct bind_Win *found = find_object(root()->windows, handle);
    return found && is_usual(found->owner.vci->rank) ? found->Window : NULL;
}

/* Counts a call that may be part of a polling loop. Go makes the one after which a pause is due. */
INLINE bool count_poll(struct rma_Window *window, uint64_t weight) {
    uint64_t total = LOAD(window->polling) + weight;
    if (UNLIKELY(total >= PAUSE_AT)) return false;
    STORE(window->polling, total);
    return true;
}

/* Returns the memory of a direct target to which the origin has at least the given right, or null. */
INLINE const struct rma_memory *find_memory(const struct rma_Window *window, int rank, uint32_t least_right) {
    const struct rma_targetSlots *slots = window ? LOAD(window->targets.slots) : NULL;
    if (UNLIKELY(!slots)) return NULL;
    for (uint32_t i = (uint32_t)rank * (uint32_t)TARGET_HASH >> slots->shift;; i = (i + 1) & (uint32_t)(slots->list.len - 1)) {
        const struct rma_target *target = LOAD(slots->list.at[i]);
        if (UNLIKELY(!target)) return NULL;
        if (target->rank == rank) return LOAD(target->accessRight) >= least_right ? target->memory : NULL;
    }
}

/* The target's side of an access. */
struct place {
    struct rma_Window *window;
    uint64_t *gate;
    struct bytes bytes;
};

/* It fails unless there is data, all in one piece and within the target's memory, which a dynamic window has none of. */
INLINE bool find_place(struct place *place, MPI_Win win, int rank, MPI_Aint disp, MPI_Count count, MPI_Datatype datatype) {
    const struct rma_memory *memory = find_memory(place->window = find_window(win), rank, RIGHT_BY_FENCE);
    uint64_t offset;
    if (UNLIKELY(!memory || __builtin_mul_overflow(disp, memory->unit, &offset) || disp < 0 || offset >= (uint64_t)memory->size)) return false;
    if (UNLIKELY(!find_bytes(&place->bytes, (char *)memory->base + offset, count, datatype))) return false;
    place->gate = &memory->control->gate.state;
    offset = (uintptr_t)place->bytes.at - (uintptr_t)memory->base;
    return place->bytes.size > 0 && offset < (uint64_t)memory->size && place->bytes.size <= memory->size - (int64_t)offset;
}

INLINE bool find_origin(struct bytes *origin, const void *buffer, MPI_Count count, MPI_Datatype datatype, const struct place *place) {
    return find_bytes(origin, buffer, count, datatype) && origin->size == place->bytes.size && !overlap(*origin, place->bytes);
}

bool navette_fast_Put(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                      MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win) {
    struct place to;
    struct bytes origin;
    if (!find_place(&to, win, target_rank, target_disp, target_count, target_datatype) || !find_origin(&origin, origin_addr, origin_count, origin_datatype, &to))
        return false;
    if (!LOAD(to.window->stores)) STORE(to.window->stores, true);
    copy_bytes(to.bytes.at, origin.at, (size_t)origin.size);
    return true;
}

bool navette_fast_Get(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                      MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win) {
    struct place from;
    struct bytes origin;
    if (!find_place(&from, win, target_rank, target_disp, target_count, target_datatype) ||
        !find_origin(&origin, origin_addr, origin_count, origin_datatype, &from) || !count_poll(from.window, POLL_WEIGHT))
        return false;
    copy_bytes(origin.at, from.bytes.at, (size_t)origin.size);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return true;
}

enum number { OTHER_TYPE, INTEGER, REAL };

/* Says whether a datatype is a predefined number of 4 or 8 bytes. */
INLINE enum number number_of(MPI_Datatype datatype) {
    const struct bind_Datatype *found = (uintptr_t)datatype < NAVETTE_PREDEFINED ? find_object(root()->datatypes, datatype) : NULL;
    if (UNLIKELY(!found || found->Type->elements != 1)) return OTHER_TYPE;
    int kind = found->Type->kind;
    if (kind == ELEMENT_INT64 || kind == ELEMENT_INT32 || kind == ELEMENT_UINT64 || kind == ELEMENT_UINT32) return INTEGER;
    return kind == ELEMENT_FLOAT64 || kind == ELEMENT_FLOAT32 ? REAL : OTHER_TYPE;
}

/* An atomic change: op, or if there is an expected value, a compare-and-swap. */
struct update {
    MPI_Op op;
    bool adds;       /* integers */
    kernel *combine; /* for the other operators that compute */
    const void *operand, *expected;
    void *result; /* or null */
};

#define CHANGE_WORD(type)                                                                                          \
    INLINE void change_##type(type *at, const struct update *u) {                                                  \
        type operand = 0, old, next;                                                                               \
        if (u->op != MPI_NO_OP) memcpy(&operand, u->operand, sizeof operand);                                      \
        if (u->adds) {                                                                                             \
            old = __atomic_fetch_add(at, operand, __ATOMIC_SEQ_CST);                                               \
        } else if (u->expected) {                                                                                  \
            memcpy(&old, u->expected, sizeof old);                                                                 \
            __atomic_compare_exchange_n(at, &old, operand, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);             \
        } else if (u->op == MPI_REPLACE) {                                                                         \
            old = __atomic_exchange_n(at, operand, __ATOMIC_SEQ_CST);                                              \
        } else {                                                                                                   \
            next = old = __atomic_load_n(at, __ATOMIC_SEQ_CST);                                                    \
            do                                                                                                     \
                if (u->combine) u->combine(&next, &old, &operand, 1);                                              \
            while (next != old && !__atomic_compare_exchange_n(at, &old, next, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)); \
        }                                                                                                          \
        if (u->result) memcpy(u->result, &old, sizeof old);                                                        \
    }

CHANGE_WORD(uint32_t)
CHANGE_WORD(uint64_t)

/* One number takes an atomic instruction, inside the open gate. */
INLINE bool change_word(const struct place *place, const struct update *u) {
    if (UNLIKELY((uintptr_t)place->bytes.at & (uintptr_t)(place->bytes.size - 1))) return false;
    bool open = !(__atomic_fetch_add(place->gate, 1, __ATOMIC_SEQ_CST) & GATE_SHUT);
    if (open && place->bytes.size == 8) change_uint64_t((uint64_t *)place->bytes.at, u);
    else if (open) change_uint32_t((uint32_t *)place->bytes.at, u);
    __atomic_fetch_sub(place->gate, 1, __ATOMIC_SEQ_CST);
    return open;
}

/* Several shut it, if nobody is inside. */
static bool change_words(const struct place *place, const struct update *u, int64_t count) {
    struct bytes at = place->bytes, operand = {(char *)u->operand, at.size}, result = {u->result, at.size};
    bool changes = u->op != MPI_NO_OP;
    uint64_t empty = 0;
    if (at.size > LONGEST_ACCUMULATION || (changes && overlap(operand, at)) || (u->result && (overlap(result, at) || (changes && overlap(result, operand)))) ||
        !__atomic_compare_exchange_n(place->gate, &empty, GATE_SHUT, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        return false;
    if (u->result) copy_bytes(result.at, at.at, (size_t)at.size);
    if (u->combine) u->combine(at.at, at.at, operand.at, count);
    else if (changes) copy_bytes(at.at, operand.at, (size_t)at.size);
    __atomic_fetch_sub(place->gate, GATE_SHUT, __ATOMIC_SEQ_CST);
    return true;
}

INLINE bool is_on_host(const void *buffer) { return (uintptr_t)buffer >= NAVETTE_FIRST_ADDRESS && !on_device(buffer); }

/* All sides have the same count and datatype. */
INLINE bool accumulate(const void *operand, void *result, MPI_Count count, MPI_Datatype datatype, int rank, MPI_Aint disp, MPI_Op op, MPI_Win win) {
    enum number number = number_of(datatype);
    struct update u = {.op = op, .adds = count == 1 && op == MPI_SUM && number == INTEGER, .operand = operand, .result = result};
    struct place place;
    if (!number || !find_place(&place, win, rank, disp, count, datatype) || (op != MPI_NO_OP && !is_on_host(operand))) return false;
    if (!u.adds && op != MPI_REPLACE && op != MPI_NO_OP && !(u.combine = find_kernel(op, datatype))) return false;
    bool counts_up = u.adds && place.bytes.size == 8 && memcmp(operand, &(uint64_t){0}, 8) != 0;
    return count_poll(place.window, counts_up ? 1 : POLL_WEIGHT) && (count == 1 ? change_word(&place, &u) : change_words(&place, &u, count));
}

bool navette_fast_Accumulate(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                             MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
    return op != MPI_NO_OP && origin_count == target_count && origin_datatype == target_datatype &&
           accumulate(origin_addr, NULL, target_count, target_datatype, target_rank, target_disp, op, win);
}

bool navette_fast_Get_accumulate(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
                                 MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                                 MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
    return (op == MPI_NO_OP || (origin_count == target_count && origin_datatype == target_datatype)) && result_count == target_count &&
           result_datatype == target_datatype && is_on_host(result_addr) &&
           accumulate(origin_addr, result_addr, target_count, target_datatype, target_rank, target_disp, op, win);
}

bool navette_fast_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Op op,
                               MPI_Win win) {
    return is_on_host(result_addr) && accumulate(origin_addr, result_addr, 1, datatype, target_rank, target_disp, op, win);
}

bool navette_fast_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
                                   MPI_Aint target_disp, MPI_Win win) {
    struct update u = {.op = MPI_REPLACE, .operand = origin_addr, .expected = compare_addr, .result = result_addr};
    struct place place;
    return is_on_host(origin_addr) && is_on_host(compare_addr) && is_on_host(result_addr) && number_of(datatype) == INTEGER &&
           find_place(&place, win, target_rank, target_disp, 1, datatype) && count_poll(place.window, POLL_WEIGHT) && change_word(&place, &u);
}

INLINE bool fence(struct rma_Window *window) {
    if (!count_poll(window, POLL_WEIGHT)) return false;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return true;
}

bool navette_fast_Win_flush(int rank, MPI_Win win) {
    struct rma_Window *window = find_window(win);
    return find_memory(window, rank, RIGHT_BY_LOCK) && (LOAD(window->stores) ? fence(window) : count_poll(window, 1));
}

bool navette_fast_Win_flush_all(MPI_Win win) {
    struct rma_Window *window = find_window(win);
    int epoch = window ? LOAD(window->access.kind) : -1;
    return (epoch == EPOCH_LOCKED || epoch == EPOCH_LOCKED_ALL) && !LOAD(window->anyRemote) && fence(window);
}

bool navette_fast_Win_flush_local(int rank, MPI_Win win) { return navette_fast_Win_flush(rank, win); }

bool navette_fast_Win_flush_local_all(MPI_Win win) { return navette_fast_Win_flush_all(win); }

/* Frames of remote origins may be what the caller polls for, and only Go serves those. */
bool navette_fast_Win_sync(MPI_Win win) {
    struct rma_Window *window = find_window(win);
    return window && !LOAD(window->server.hasOrigins) && fence(window);
}
