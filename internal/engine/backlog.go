package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// A send that cannot leave yet is backlogged, with all behind it. There are two reasons.
//
// Its peer has too many open RTS frames already: see throttle.go.
//
// Or the sender is faster than a long link, and has run out of credit although its
// receiver keeps up. An RTS would then empty the link for two round trips. So the
// sender asks for credit, behind the messages that have used it up. If none has come
// by the time of the answer, the receiver is not taking them, and the backlogged sends
// go by rendezvous after all: matching waits one round trip at most.

// farLatency is that from which a link is long.
const farLatency = 500 * time.Microsecond

type backlog struct {
	sends     match.Unexpected[operation] // by addressed key
	credit    int                         // of the peer, kept here so that no later send overtakes
	asked     bool                        // and not answered yet
	granted   bool                        // credit has come since
	exhausted bool                        // none has come since the last request for it was answered
	throttle
}

// enqueue takes a send that is about to go by rendezvous, if it should rather wait. It may complete the send.
func (to *peer) enqueue(op *operation) bool {
	b, request := &to.backlog, op.request
	if b.sends.Len() == 0 {
		if !to.awaitsCredit(op) && to.maySendRTS(op) {
			return false
		}
		b.credit, to.credit = to.credit, 0
	}
	op.stage, op.entry.Key = backlogged, addressed(op.key(), op.Peer.Rank())
	b.sends.Add(&op.entry)
	b.recheckRTRs(op.entry.Key)
	if to.drainBacklog(); b.announced && request.op == op {
		to.process.bufferThrottled(op)
	}
	return true
}

// removeBacklogged takes a send out of the queue.
func (to *peer) removeBacklogged(op *operation) {
	b := &to.backlog
	if b.sends.Remove(&op.entry); b.speculative == op {
		b.speculative = nil
	}
}

// endBacklog lets later sends go straight, if none is backlogged any more.
func (to *peer) endBacklog() {
	if b := &to.backlog; b.sends.Len() == 0 {
		b.credit, to.credit = 0, b.credit+to.credit
		to.endThrottling()
	}
}

func (to *peer) isEager(op *operation) bool {
	return op.Mode == Standard && op.size <= to.connOf(&op.Transfer).eagerLimit
}

func (to *peer) awaitsCredit(op *operation) bool {
	return !to.backlog.exhausted && to.connOf(&op.Transfer).far() && to.isEager(op)
}

func (to *peer) askForCredit() {
	if b := &to.backlog; !b.asked {
		b.asked, b.granted = true, false
		to.sendCounted(&wire.Header{Kind: wire.Credit, Flags: wire.NoCredit})
	}
}

// handleCredit takes a Credit frame: a grant, a request, or its acknowledgement.
func (from *peer) handleCredit(h *wire.Header) {
	p, b := from.process, &from.backlog
	if h.Flags&wire.NoCredit != 0 {
		p.growAllowance(from)
		from.send(&wire.Header{Kind: wire.Credit, Flags: wire.CreditAck})
		return
	}
	from.credit += int(h.Size)
	if h.Size > 0 {
		b.granted, b.exhausted = true, false
	}
	if h.Flags&wire.CreditAck != 0 && b.asked {
		b.asked, b.exhausted = false, !b.granted
		from.count(-1)
	}
	from.drainBacklog()
}

// drainBacklog passes on those of the backlogged sends that may leave now.
func (to *peer) drainBacklog() {
	b := &to.backlog
	if b.sends.Len() == 0 || to.lost != nil {
		return
	}
	b.credit, to.credit = b.credit+to.credit, 0
	for op := b.sends.Oldest(); op != nil && op != b.speculative; op = b.sends.Oldest() {
		if !to.hasCreditFor(op) && !b.unbounded {
			if to.awaitsCredit(op) {
				to.askForCredit()
				break
			}
			if !to.maySendRTS(op) {
				to.startThrottling()
				break
			}
		}
		to.sendBacklogged(op)
	}
	to.endBacklog()
	to.sendSpeculative()
}

func (to *peer) hasCreditFor(op *operation) bool {
	return to.isEager(op) && to.backlog.credit >= cost(op.size)
}

// sendBacklogged sends a backlogged send, whole if there is credit.
func (to *peer) sendBacklogged(op *operation) {
	p := to.process
	if to.removeBacklogged(op); !to.hasCreditFor(op) {
		p.sendRTS(op, to, 0)
		return
	}
	to.backlog.credit -= cost(op.size)
	p.putEager(to.connOf(&op.Transfer), &op.Transfer, op.size, false)
	p.completeEager(op)
}
