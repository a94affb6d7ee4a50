/* Probes, and receives of the messages that they have matched: the twin of engine/probe.go. */
#include "side.h"

INLINE struct bind_message *message_in(struct handle_slot *slot) { return (struct bind_message *)slot->Object; }

/* Takes a message out of matching. A job that outlives its ranks keeps a map of those, which only Go can change. */
static bool claim(rank_t *rank, const struct side *side, struct engine_message *m, MPI_Message *handle) {
    struct handle_Table *table = root()->messages;
    if ((m->form != FORM_CREDITED && m->form != FORM_POOLED) || root()->process->claims || !lock_table(table)) return false;
    struct handle_slot *slot = next_slot(table);
    if (slot) {
        struct bind_message *claimed = message_in(slot);
        struct outcome o = outcome_of_message(m);
        dequeue(&rank->unexpected.queue, &m->entry);
        root()->process->claimedCredit += held_credit(m);
        claimed->comm = side->owner;
        claimed->Message = (struct comm_Message){side->comm, {.Source = o.source, .Tag = o.tag, .Bytes = o.bytes}, {m}};
        *handle = issue_slot(table, slot);
    }
    unlock_table(table);
    return slot;
}

/* Given no handle, it leaves the message queued. */
static enum answer probe(int source, int tag, MPI_Comm comm, bool waits, MPI_Message *handle, MPI_Status *status) {
    struct side side;
    rank_t *rank;
    if (!check_envelope(&side, source, tag, comm) || source == MPI_PROC_NULL || !(rank = lock_engine())) return DECLINED;
    struct poller poller = begin_polling(rank, waits, comes_through_memory(source, side.endpoint));
    entry_t *found = find_unexpected(&rank->unexpected, wanted_by(&side));
    for (int searched = 0; !found && poll_again(&poller, NULL);)
        if (searched < poller.frames) found = find_unexpected(&rank->unexpected, wanted_by(&side)), searched = poller.frames;
    enum answer answer = !found && !waits && may_report_miss(&poller) ? INCOMPLETE : DECLINED;
    if (found && found != UNDECIDED && (!handle || claim(rank, &side, found->Owner, handle))) {
        set_status(status, outcome_of_message(found->Owner));
        answer = COMPLETE;
    }
    unlock_engine();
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

INLINE bool receive_claimed(struct handle_Table *table, struct bytes into, MPI_Message *handle, MPI_Status *status) {
    struct handle_slot *slot = find_slot(table, *handle);
    struct engine_message *m = slot ? message_in(slot)->Message.claim.message : NULL;
    if (!m || !may_take_message(m, into) || !may_vacate(table, 1)) return false;
    message_in(slot)->Message.claim.message = NULL;
    root()->process->claimedCredit -= held_credit(m);
    set_status(status, take_message(m, into));
    vacate_slot(table, slot);
    *handle = MPI_MESSAGE_NULL;
    return true;
}

bool navette_fast_Mrecv(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status) {
    struct handle_Table *table = root()->messages;
    struct bytes into;
    if (!message || !find_bytes(&into, buf, count, datatype) || root()->process->claims || !lock_engine_and(table)) return false;
    bool received = receive_claimed(table, into, message, status);
    unlock_engine_and(table);
    return received;
}
