/* Probes, and receives of the messages that they have matched: the twin of engine/probe.go. */
#include "side.h"

INLINE struct bind_message *message_in(struct handle_slot *slot) { return (struct bind_message *)slot->Object; }

/* Takes a message out of matching. A job that outlives its ranks keeps a map of those, which only Go can change. */
static bool claim(const struct side *side, struct engine_message *m, MPI_Message *handle) {
    rank_t *rank = side->vci->rank;
    struct handle_Pool *pool = &side->vci->messages;
    if ((m->form != FORM_CREDITED && m->form != FORM_POOLED) || rank->process->claims || !lock_pool(pool)) return false;
    struct handle_slot *slot = next_slot(pool);
    if (slot) {
        struct bind_message *claimed = message_in(slot);
        struct outcome o = outcome_of_message(m);
        dequeue(&rank->unexpected.queue, &m->entry);
        rank->process->claimedCredit += held_credit(m);
        claimed->comm = side->owner;
        claimed->Message = (struct comm_Message){side->comm, {.Source = o.source, .Tag = o.tag, .Bytes = o.bytes}, {m}};
        *handle = issue_slot(pool, slot);
    }
    unlock_pool(pool);
    return slot;
}

/* Given no handle, it leaves the message queued. */
static enum answer probe(int source, int tag, MPI_Comm comm, bool waits, MPI_Message *handle, MPI_Status *status) {
    struct side side;
    if (!check_envelope(&side, source, tag, comm) || source == MPI_PROC_NULL || !lock_engine(side.vci)) return DECLINED;
    rank_t *rank = side.vci->rank;
    struct poller poller = begin_polling(side.vci, waits, comes_through_memory(side.vci, source, side.endpoint));
    entry_t *found = find_unexpected(&rank->unexpected, wanted_by(&side));
    for (int searched = 0; !found && poll_again(&poller, NULL);)
        if (searched < poller.frames) found = find_unexpected(&rank->unexpected, wanted_by(&side)), searched = poller.frames;
    enum answer answer = !found && !waits && may_report_miss(&poller) ? INCOMPLETE : DECLINED;
    if (found && found != UNDECIDED && (!handle || claim(&side, found->Owner, handle))) {
        set_status(status, outcome_of_message(found->Owner));
        answer = COMPLETE;
    }
    unlock_engine(side.vci);
    return answer;
}

bool navette_fast_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) { return probe(source, tag, comm, true, NULL, status) == COMPLETE; }

bool navette_fast_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    return message && probe(source, tag, comm, true, message, status) == COMPLETE;
}

bool navette_fast_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    return flag && tell(flag, probe(source, tag, comm, false, NULL, status));
}

bool navette_fast_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status) {
    enum answer answer = flag && message ? probe(source, tag, comm, false, message, status) : DECLINED;
    if (answer == INCOMPLETE) *message = MPI_MESSAGE_NULL;
    return tell(flag, answer);
}

INLINE bool receive_claimed(const rank_t *rank, struct handle_slot *slot, struct bytes into, MPI_Status *status) {
    struct engine_message *m = message_in(slot)->Message.claim.message;
    if (!m || rank->process->claims || !may_take_message(rank, m, into) || !may_vacate(slot->Pool, 1)) return false;
    message_in(slot)->Message.claim.message = NULL;
    rank->process->claimedCredit -= held_credit(m);
    set_status(status, take_message(rank, m, into));
    vacate_slot(slot->Pool, slot);
    return true;
}

bool navette_fast_Mrecv(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status) {
    struct handle_slot *slot = message ? find_slot(root()->messages, *message) : NULL;
    struct bytes into;
    if (!slot || !find_bytes(&into, buf, count, datatype)) return false;
    vci_t *vci = VCI_OF(slot, messages);
    if (!lock_engine_and(vci, &vci->messages)) return false;
    bool received = receive_claimed(vci->rank, slot, into, status);
    unlock_engine_and(vci, &vci->messages);
    if (received) *message = MPI_MESSAGE_NULL;
    return received;
}
