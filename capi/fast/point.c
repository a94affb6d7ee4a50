/* Sends and receives. */
#include "side.h"

/* Sets *sleeper if the receiver has fallen asleep meanwhile, so that wake is due. */
INLINE bool send(const struct side *side, bool *sleeper) {
    *sleeper = false;
    if (UNLIKELY(side->peer == MPI_PROC_NULL)) return true;
    struct engine_peer *to = recent_peer(side->vci, side->endpoint);
    int64_t size = side->bytes.size;
    if (UNLIKELY(!to || !to->ring || size > to->roomLimit || to->credit < cost_of(size))) return false;
    struct shm_RingWriter *ring = to->ring;
    struct eager_header header = {EAGER_KIND, (int32_t)side->comm->rank, (int32_t)side->endpoint, side->tag, side->comm->context};
    if (!write_frame(ring, header, side->bytes.at, size)) return false;
    to->credit -= cost_of(size);
    *sleeper = reader_sleeps(ring);
    return true;
}

INLINE void wake(const struct side *side) { navette_cross_from_fast(NAVETTE_CALL_WAKE, (word[]){(word)side->endpoint, side->vci->process->vci}); }

INLINE bool lock_and_send(const struct side *side) {
    bool sleeper;
    if (!lock_engine(side->vci)) return false;
    bool sent = send(side, &sleeper);
    unlock_engine(side->vci);
    if (UNLIKELY(sleeper)) wake(side);
    return sent;
}

bool navette_fast_Send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    struct side side;
    return check_send(&side, buf, count, datatype, dest, tag, comm) && lock_and_send(&side);
}

bool navette_fast_Isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
    struct side side;
    bool sleeper = false;
    if (!check_send(&side, buf, count, datatype, dest, tag, comm) || !request || !lock_engine_and(side.vci, &side.vci->requests)) return false;
    struct handle_slot *slot = next_request(side.vci);
    bool sent = slot && send(&side, &sleeper);
    if (sent) {
        resolve(&request_in(slot)->Request, empty_outcome);
        *request = issue_request(slot, side.owner);
    }
    unlock_engine_and(side.vci, &side.vci->requests);
    if (UNLIKELY(sleeper)) wake(&side);
    return sent;
}

enum search { ABSENT, RECEIVED, LEFT_TO_GO };

INLINE enum search receive_unexpected(const struct side *side, struct outcome *outcome) {
    rank_t *rank = side->vci->rank;
    if (UNLIKELY(side->peer == MPI_PROC_NULL)) {
        *outcome = proc_null_outcome;
        return RECEIVED;
    }
    entry_t *found = find_unexpected(&rank->unexpected, wanted_by(side));
    if (!found) return ABSENT;
    if (found == UNDECIDED || !may_take_message(rank, found->Owner, side->bytes)) return LEFT_TO_GO;
    dequeue(&rank->unexpected.queue, found);
    *outcome = take_message(rank, found->Owner, side->bytes);
    return RECEIVED;
}

static bool lock_and_receive(const struct side *side, MPI_Status *status) {
    struct inline_receive receive = {wanted_by(side), side->bytes, {0}, false};
    for (int yields = 0;;) {
        if (!lock_engine(side->vci)) return false;
        bool idle = false;
        enum search search = receive_unexpected(side, &receive.outcome);
        if (search == ABSENT) {
            struct poller poller = begin_polling(side->vci, true, comes_through_memory(side->vci, side->peer, side->endpoint));
            while (!receive.done && poll_again(&poller, &receive)) continue;
            idle = found_nothing(&poller);
        }
        unlock_engine(side->vci);
        if (search == RECEIVED || receive.done) break;
        if (!idle || !yield_quickly(side->vci, &yields)) return false;
    }
    set_status(status, receive.outcome);
    return true;
}

bool navette_fast_Recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    struct side side;
    return check_receive(&side, buf, count, datatype, source, tag, comm) && lock_and_receive(&side, status);
}

bool navette_fast_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int *dest, int sendtag, void *recvbuf,
                           MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
    struct side out, in;
    if (!check_send(&out, sendbuf, sendcount, sendtype, *dest, sendtag, comm) || !check_receive(&in, recvbuf, recvcount, recvtype, source, recvtag, comm))
        return false;
    if (overlap(out.bytes, in.bytes) || !lock_and_send(&out)) return false;
    *dest = MPI_PROC_NULL;
    return lock_and_receive(&in, status);
}

INLINE bool post(const struct side *side, struct engine_Request *request) {
    rank_t *rank = side->vci->rank;
    __auto_type free = &side->vci->process->free.operations;
    if (UNLIKELY(!free->len || !may_post(side->bytes.size))) return false;
    struct engine_operation *op = free->at[--free->len];
    op->Buffer = (struct datatype_Buffer){side->bytes.at, side->bytes.size, root()->byteType};
    op->Context = side->comm->context, op->Peer = side->endpoint, op->Source = side->peer, op->Tag = side->tag;
    op->Mode = MODE_STANDARD, op->Signature = 0, op->Scope = side->comm->scope, op->Combiner = (struct go_interface){0};
    op->rank = rank, op->request = request, op->role = ROLE_RECEIVING, op->stage = STAGE_QUEUED, op->plain = true, op->recyclable = false;
    request->op = op;
    enqueue(&rank->posted.queue, &op->entry, wanted_by(side));
    return true;
}

bool navette_fast_Irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request) {
    struct side side;
    if (!check_receive(&side, buf, count, datatype, source, tag, comm) || !request || !lock_engine_and(side.vci, &side.vci->requests)) return false;
    struct handle_slot *slot = next_request(side.vci);
    struct outcome outcome;
    enum search search = slot ? receive_unexpected(&side, &outcome) : LEFT_TO_GO;
    if (search == RECEIVED) resolve(&request_in(slot)->Request, outcome);
    bool started = search == RECEIVED || (search == ABSENT && post(&side, &request_in(slot)->Request));
    if (started) *request = issue_request(slot, side.owner);
    unlock_engine_and(side.vci, &side.vci->requests);
    return started;
}
