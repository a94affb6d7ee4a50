/* Blocking collectives of one step among the ranks of one host: the twin of package area.
 * Go sees that a rank has posted its notice, so C may decline at any time before it writes a result. */
#include "handles.h"
#include "kernels.h"

struct step {
    struct coll_Member *member;
    struct area_Area *area;
    struct area_Notice *notices; /* of its row */
    uint64_t counter, stamp, row;
    uint16_t kind, root;
    int64_t bytes; /* on which the ranks must agree */
    int yields;
    const vci_t *vci;
};

INLINE struct area_Area *area_of(struct coll_Member *member) { return member && member->caches && LOAD(member->caches->agreed) ? member->caches->area : NULL; }

/* end_step must follow, if it returns true. */
INLINE bool begin_step(struct step *step, MPI_Comm handle, int kind, int root_rank, int64_t bytes) {
    struct bind_Comm *comm = find_comm(handle);
    if (!comm || !is_usual(comm->owner.vci->rank) || bytes > AREA_CELL_SIZE) return false;
    struct coll_Member *member = LOAD(comm->Comm->state->collectives.member);
    struct area_Area *area = area_of(member);
    if (!area || area->Members != comm->Comm->peers->size || area->Relayed || member->checker || (uint64_t)root_rank >= (uint64_t)area->Members) return false;
    uint64_t counter = LOAD(member->counter), sequence = counter / SEQUENCE_STEP + 1;
    if (counter % SEQUENCE_STEP || (sequence + 1) >> (64 - AREA_STEP_BITS)) return false;
    if (!navette_state.serial && !__atomic_compare_exchange_n(&member->counter, &counter, counter | SEQUENCE_HELD, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return false;
    uint64_t row = (sequence * AREA_ROW_STRIDE + 1) % AREA_DEPTH;
    *step = (struct step){member, area, &area->Notices[row * (uint64_t)area->Members], counter, sequence << AREA_STEP_BITS | 1, row, (uint16_t)kind, (uint16_t)root_rank, bytes, 0, comm->owner.vci};
    return true;
}

INLINE bool end_step(const struct step *step, bool completed) {
    STORE(step->member->counter, step->counter + (completed ? SEQUENCE_STEP : 0));
    return completed;
}

INLINE void pass(const struct step *step) { STORE(step->area->Statuses[step->area->Me].Entered, step->stamp); }

/* Whether all have left the step of a stamp, so that what it used is free. */
INLINE bool is_read(const struct step *step, uint64_t stamp) {
    struct area_Area *area = step->area;
    if (stamp < area->Floor) return true;
    uint64_t floor = step->stamp;
    for (int64_t member = 0; member < area->Members; member++) {
        uint64_t entered = LOAD(area->Statuses[member].Entered);
        if (member != area->Me && entered < floor) floor = entered;
    }
    if (floor > area->Floor) area->Floor = floor;
    return stamp < floor;
}

/* Returns the room for this rank's data, or null. Otherwise publish must follow. */
INLINE char *reserve(const struct step *step, int64_t size) {
    struct area_Area *area = step->area;
    struct area_Notice *own = &step->notices[area->Me];
    if (size > AREA_CELL_SIZE || !is_read(step, area->Posted[step->row])) return NULL;
    if (size <= (int64_t)sizeof own->Inline) {
        own->Offset = (uint64_t)(own->Inline - area->Base);
        return (char *)own->Inline;
    }
    for (uint64_t cell = 0; cell < AREA_CELLS; cell++) {
        if (area->Used[cell] >= area->Floor && (cell < AREA_CELLS - 1 || !is_read(step, area->Used[cell]))) continue;
        area->Used[cell] = step->stamp, own->Offset = area->OwnCells + cell * AREA_CELL_SIZE;
        return (char *)area->Base + own->Offset;
    }
    return NULL;
}

INLINE void publish(const struct step *step) {
    struct area_Notice *own = &step->notices[step->area->Me];
    own->Bytes = (uint64_t)step->bytes, own->Kind = step->kind, own->Root = step->root, own->Signature = 0;
    STORE(own->Stamp, step->stamp);
    step->area->Posted[step->row] = step->stamp;
    pass(step);
}

INLINE bool post(const struct step *step, const void *data, int64_t size) {
    char *room = reserve(step, size);
    if (!room) return false;
    copy_bytes(room, data, (size_t)size);
    publish(step);
    return true;
}

/* It waits for as long as Go would before it turned to the engine. */
INLINE bool expect(struct step *step, int64_t member) {
    const struct area_Notice *notice = &step->notices[member];
    for (int64_t spins = step->area->Spins; LOAD(notice->Stamp) != step->stamp; spins--)
        if (spins <= 0 && !yield_quickly(step->vci, &step->yields)) return false;
    return notice->Bytes == (uint64_t)step->bytes && notice->Kind == step->kind && notice->Root == step->root && !declines_by_chance();
}

INLINE bool expect_all(struct step *step) {
    for (int64_t member = 0; member < step->area->Members; member++)
        if (member != step->area->Me && !expect(step, member)) return false;
    step->area->Floor = step->stamp;
    return true;
}

/* Whether nobody sleeps who waits for this rank. The fence keeps the look behind its entry. */
INLINE bool announce(const struct step *step) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    const struct area_Status *own = &step->area->Statuses[step->area->Me];
    if (LOAD(own->Sleepers) || LOAD(own->Naps) % 2) return false;
    step->area->Announced = step->stamp;
    return true;
}

INLINE const char *data_of(const struct step *step, int64_t member) { return (const char *)step->area->Base + step->notices[member].Offset; }

bool navette_fast_Barrier(MPI_Comm comm) {
    struct step step;
    return begin_step(&step, comm, KIND_BARRIER, 0, 0) && end_step(&step, post(&step, NULL, 0) && expect_all(&step) && announce(&step));
}

bool navette_fast_Bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root_rank, MPI_Comm comm) {
    struct step step;
    struct bytes data;
    if (!find_bytes(&data, buffer, count, datatype) || !data.size || !begin_step(&step, comm, KIND_BCAST, root_rank, data.size)) return false;
    if (step.area->Me == root_rank) return end_step(&step, post(&step, data.at, data.size) && announce(&step));
    pass(&step);
    if (!expect(&step, root_rank) || !announce(&step)) return end_step(&step, false);
    copy_bytes(data.at, data_of(&step, root_rank), (size_t)data.size);
    return end_step(&step, true);
}

/* The blocks of an allgather or an alltoall, which are in place if send is. */
INLINE bool find_blocks(struct bytes *send, struct bytes *receive, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        MPI_Count recvcount, MPI_Datatype recvtype) {
    struct bytes two;
    if (!find_bytes(receive, recvbuf, recvcount, recvtype) || !receive->size || !find_bytes(&two, recvbuf, 2 * recvcount, recvtype)) return false;
    if (sendbuf == MPI_IN_PLACE) return *send = *receive, true;
    return find_bytes(send, sendbuf, sendcount, sendtype) && send->size == receive->size && find_bytes(&two, sendbuf, 2 * sendcount, sendtype);
}

INLINE struct bytes times(struct bytes block, int64_t count) { return (struct bytes){block.at, block.size * count}; }

bool navette_fast_Allgather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                            MPI_Comm comm) {
    struct step step;
    struct bytes own, block;
    if (!find_blocks(&own, &block, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype) || !begin_step(&step, comm, KIND_ALLGATHER, 0, block.size))
        return false;
    if (sendbuf == MPI_IN_PLACE)
        own.at += step.area->Me * block.size;
    else if (overlap(own, times(block, step.area->Members)))
        return end_step(&step, false);
    if (!post(&step, own.at, own.size) || !expect_all(&step) || !announce(&step)) return end_step(&step, false);
    for (int64_t member = 0; member < step.area->Members; member++) copy_bytes(block.at + member * block.size, data_of(&step, member), (size_t)block.size);
    return end_step(&step, true);
}

/* A rank posts the blocks of all others, in their order. */
bool navette_fast_Alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                           MPI_Comm comm) {
    struct step step;
    struct bytes send, receive;
    if (!find_blocks(&send, &receive, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype) || !begin_step(&step, comm, KIND_ALLTOALL, 0, send.size))
        return false;
    int64_t me = step.area->Me, members = step.area->Members, size = send.size;
    char *room = sendbuf != MPI_IN_PLACE && overlap(times(send, members), times(receive, members)) ? NULL : reserve(&step, size * (members - 1));
    if (!room) return end_step(&step, false);
    copy_bytes(room, send.at, (size_t)(me * size));
    copy_bytes(room + me * size, send.at + (me + 1) * size, (size_t)((members - me - 1) * size));
    publish(&step);
    if (sendbuf != MPI_IN_PLACE) copy_bytes(receive.at + me * size, send.at + me * size, (size_t)size);
    if (!expect_all(&step) || !announce(&step)) return end_step(&step, false);
    for (int64_t member = 0; member < members; member++)
        if (member != me) copy_bytes(receive.at + member * size, data_of(&step, member) + (me - (me > member)) * size, (size_t)size);
    return end_step(&step, true);
}

/* Go's vector kernels are faster for more. */
enum { MOST_REDUCED = 1024 };

struct reduction {
    const struct step *step;
    kernel *combine;
    const char *own;
    int64_t count;
};

static void sum(const struct reduction *r, void *into, int64_t from, int64_t to);

INLINE const void *operand(const struct reduction *r, void *temporary, int64_t from, int64_t to) {
    if (to - from == 1) return from == r->step->area->Me ? r->own : data_of(r->step, from);
    sum(r, temporary, from, to);
    return temporary;
}

/* By halves, which is the order of every other way. */
static void sum(const struct reduction *r, void *into, int64_t from, int64_t to) {
    char left[MOST_REDUCED], right[MOST_REDUCED];
    int64_t middle = to - (to - from) / 2;
    r->combine(into, operand(r, left, from, middle), operand(r, right, middle, to), r->count);
}

INLINE bool reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int kind, int root_rank, MPI_Comm comm) {
    struct step step;
    struct bytes own, result = {0};
    kernel *combine = find_kernel(op, datatype);
    bool in_place = sendbuf == MPI_IN_PLACE;
    if (!combine || !find_bytes(&own, in_place ? recvbuf : sendbuf, count, datatype) || !own.size || own.size > MOST_REDUCED) return false;
    if (!begin_step(&step, comm, kind, root_rank, own.size)) return false;
    bool is_root = kind == KIND_REDUCE && step.area->Me == root_rank, gets_result = is_root || kind == KIND_ALLREDUCE;
    bool well_formed = gets_result ? find_bytes(&result, recvbuf, count, datatype) && (in_place || !overlap(own, result)) : !in_place;
    if (!well_formed || (step.area->Members - 2) * own.size > AREA_SHARED_WORK_FROM || !post(&step, own.at, is_root ? 0 : own.size))
        return end_step(&step, false);
    if ((gets_result && !expect_all(&step)) || !announce(&step)) return end_step(&step, false);
    if (gets_result) sum(&(struct reduction){&step, combine, own.at, count}, result.at, 0, step.area->Members);
    return end_step(&step, true);
}

bool navette_fast_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce(sendbuf, recvbuf, count, datatype, op, KIND_ALLREDUCE, 0, comm);
}

bool navette_fast_Reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root_rank, MPI_Comm comm) {
    return reduce(sendbuf, recvbuf, count, datatype, op, KIND_REDUCE, root_rank, comm);
}
