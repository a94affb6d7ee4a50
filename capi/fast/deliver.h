/* What becomes of an eager message: the twin of Deliver in engine/fastpath.go, and of the records that it uses. */
#ifndef NAVETTE_DELIVER_H
#define NAVETTE_DELIVER_H

#include "handles.h"
#include "match.h"
#include "ring.h"

/* A blocking receive that is in no queue. Its thread holds the lock throughout, so it is the newest. */
struct inline_receive {
    envelope key;
    struct bytes into;
    struct outcome outcome;
    bool done;
};

INLINE int64_t cost_of(int64_t size) { return size + MESSAGE_OVERHEAD; }

/* Otherwise a frame is due to the sender. */
INLINE bool may_owe(const struct engine_peer *from, int64_t size) { return from->owed + cost_of(size) < from->allowance >> CREDIT_RETURN_SHIFT; }

INLINE bool fits(uint32_t sent, uint32_t wanted) { return sent == wanted || !sent || !wanted; }

/* Its completion concerns nothing but its request. */
INLINE bool is_plain_receive(const struct engine_operation *op) {
    return op->plain && op->stage == STAGE_QUEUED && !op->recyclable && !op->watchers.len && !op->done;
}

INLINE bool complete_receive(rank_t *rank, struct engine_operation *op, const struct frame *frame) {
    struct engine_Process *process = rank->process;
    __auto_type free = &process->free.operations;
    if (UNLIKELY(!is_plain_receive(op) || frame->size > op->Buffer.Count || free->len == free->cap)) return false;
    if (UNLIKELY(!fits(frame->header.kind_and_signature >> 8, op->Signature))) return false;
    dequeue(&rank->posted.queue, &op->entry);
    copy_bytes(op->Buffer.Base, frame->body, (size_t)frame->size);
    resolve(op->request, (struct outcome){frame->header.source, frame->header.tag, frame->size});
    op->request->errorStatus = NULL, op->Buffer.Base = NULL;
    if (UNLIKELY(op->isLong)) process->longReceives--, op->isLong = false;
    free->at[free->len++] = op;
    return true;
}

INLINE bool has_own_buffer(const struct engine_message *m) { return m->data.cap > (int64_t)sizeof m->small; }

/* A free record serves if it has the room that Go would give it. */
static inline bool queue_message(rank_t *rank, struct engine_peer *from, envelope key, const struct frame *frame) {
    struct engine_freeLists *free = &rank->process->free;
    if (!free->messages.len || (rank->probes && rank->probes->queue.length)) return false;
    if (rank->retired && key.Context != rank->retired->alive && !(key.Context & COLLECTIVE_BIT)) return false;
    struct engine_message *m = free->messages.at[free->messages.len - 1];
    if (has_own_buffer(m)) {
        if (frame->size > m->data.cap || frame->size <= m->data.cap / 2) return false;
        free->bufferBytes -= m->data.cap;
    } else {
        if (frame->size > (int64_t)sizeof m->small) return false;
        m->data.at = m->small, m->data.cap = sizeof m->small;
    }
    free->messages.len--;
    m->size = m->data.len = frame->size, m->signature = frame->header.kind_and_signature >> 8, m->from = from, m->form = FORM_CREDITED;
    copy_bytes(m->data.at, frame->body, (size_t)frame->size);
    enqueue(&rank->unexpected.queue, &m->entry, key);
    return true;
}

INLINE struct outcome outcome_of_message(const struct engine_message *m) { return (struct outcome){m->entry.Key.Source, m->entry.Key.Tag, m->size}; }

INLINE bool may_take_message(const rank_t *rank, const struct engine_message *m, struct bytes into) {
    const struct engine_freeLists *free = &rank->process->free;
    if (m->size > into.size || free->messages.len == free->messages.cap) return false;
    if (has_own_buffer(m) && free->bufferBytes + m->data.cap > KEPT_BUFFER_BYTES) return false;
    return m->form == FORM_CREDITED ? may_owe(m->from, m->size) : m->form == FORM_POOLED;
}

INLINE int64_t held_credit(const struct engine_message *m) { return m->form == FORM_CREDITED ? cost_of(m->size) : 0; }

/* The message is in no queue. Its record keeps its buffer, since C may not move the only pointer to that. */
INLINE struct outcome take_message(const rank_t *rank, struct engine_message *m, struct bytes into) {
    struct engine_Process *process = rank->process;
    copy_bytes(into.at, m->data.at, (size_t)m->size);
    *(m->form == FORM_CREDITED ? &m->from->owed : &process->pool.free) += cost_of(m->size);
    if (has_own_buffer(m)) process->free.bufferBytes += m->data.cap;
    process->free.messages.at[process->free.messages.len++] = m;
    return outcome_of_message(m);
}

/* Gives a frame to the oldest receive that accepts it, else to waiting, which may be null, else to the queue. */
INLINE bool deliver(rank_t *rank, struct engine_peer *from, const struct frame *frame, struct inline_receive *waiting) {
    envelope key = {frame->header.context, frame->header.source, frame->header.tag};
    if (UNLIKELY(frame->header.dest != (int32_t)rank->endpoint || from->lost.type)) return false;
    entry_t *posted = find_posted(&rank->posted, key);
    if (!posted && !(waiting && accepts(waiting->key, key))) return queue_message(rank, from, key, frame);
    if (UNLIKELY(posted == UNDECIDED || !may_owe(from, frame->size))) return false;
    if (posted) {
        if (!complete_receive(rank, posted->Owner, frame)) return false;
    } else {
        if (UNLIKELY(frame->size > waiting->into.size)) return false;
        copy_bytes(waiting->into.at, frame->body, (size_t)frame->size);
        waiting->outcome = (struct outcome){key.Source, key.Tag, frame->size}, waiting->done = true;
    }
    from->owed += cost_of(frame->size);
    return true;
}

#endif
