package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// A send that cannot leave yet is delayed, with all behind it. There are two reasons.
//
// Its peer has too many unanswered offers already: see withhold.go.
//
// Or the sender is faster than a long link, and has run out of credit although its
// receiver keeps up. An offer would then empty the link for two round trips. So the
// sender asks for credit, behind the messages that have used it up. If none has come
// by the time of the answer, the receiver is not taking them, and the delayed sends
// are offered after all: matching waits one round trip at most.

// farLatency is that from which a link is long.
const farLatency = 500 * time.Microsecond

type delay struct {
	sends  match.Unexpected[operation] // by addressed key
	credit int                         // of the peer, kept here so that no later send overtakes
	asked  bool                        // and not answered yet
	fed    bool                        // credit has come since
	dry    bool                        // none has come since the last question was asked and answered
	withholding
}

// delays takes a send that is about to be offered, if it should rather wait. It may complete the send.
func (to *peer) delays(op *operation) bool {
	d, request := &to.delay, op.request
	if d.sends.Len() == 0 {
		if !to.awaitsCredit(op) && to.mayOffer(op) {
			return false
		}
		d.credit, to.credit = to.credit, 0
	}
	op.stage, op.entry.Key = delayed, addressed(op.key(), op.Peer.Rank())
	d.sends.Add(&op.entry)
	d.noteWanted(op.entry.Key)
	if to.resume(); d.announced && request.op == op {
		to.process.bufferWithheld(op)
	}
	return true
}

// undelay takes a send out of the queue.
func (to *peer) undelay(op *operation) {
	d := &to.delay
	if d.sends.Remove(&op.entry); d.proposed == op {
		d.proposed = nil
	}
}

// endDelay lets later sends go straight, if none is delayed any more.
func (to *peer) endDelay() {
	if d := &to.delay; d.sends.Len() == 0 {
		d.credit, to.credit = 0, d.credit+to.credit
		to.endWithholding()
	}
}

func (to *peer) isEager(op *operation) bool {
	return op.Mode == Standard && op.size <= to.wayOf(&op.Transfer).eagerLimit
}

func (to *peer) awaitsCredit(op *operation) bool {
	return !to.delay.dry && to.wayOf(&op.Transfer).path.Latency >= farLatency && to.isEager(op) && to != to.process.loopback
}

func (to *peer) askForCredit() {
	if d := &to.delay; !d.asked {
		d.asked, d.fed = true, false
		to.sendCounted(&wire.Header{Kind: wire.Credit, Flags: wire.Starved})
	}
}

// heedCredit takes a Credit frame: a grant, a question, or its answer.
func (from *peer) heedCredit(h *wire.Header) {
	p, d := from.process, &from.delay
	if h.Flags&wire.Starved != 0 {
		p.relieve(from)
		from.send(&wire.Header{Kind: wire.Credit, Flags: wire.Settled})
		return
	}
	from.credit += int(h.Size)
	if h.Size > 0 {
		d.fed, d.dry = true, false
	}
	if h.Flags&wire.Settled != 0 && d.asked {
		d.asked, d.dry = false, !d.fed
		from.count(-1)
	}
	from.resume()
}

// resume passes on those of the delayed sends that may leave now.
func (to *peer) resume() {
	d := &to.delay
	if d.sends.Len() == 0 || to.lost != nil {
		return
	}
	d.credit, to.credit = d.credit+to.credit, 0
	for op := d.sends.Oldest(); op != nil && op != d.proposed; op = d.sends.Oldest() {
		if !to.hasCreditFor(op) && !d.unbounded {
			if to.awaitsCredit(op) {
				to.askForCredit()
				break
			}
			if !to.mayOffer(op) {
				to.announceWithholding()
				break
			}
		}
		to.pass(op)
	}
	to.endDelay()
	to.propose()
}

func (to *peer) hasCreditFor(op *operation) bool {
	return to.isEager(op) && to.delay.credit >= cost(op.size)
}

// pass sends a delayed send, whole if there is credit.
func (to *peer) pass(op *operation) {
	p := to.process
	if to.undelay(op); !to.hasCreditFor(op) {
		p.sendOffer(op, to, 0)
		return
	}
	to.delay.credit -= cost(op.size)
	to.wayOf(&op.Transfer).link.Send(op.eagerHeader(&p.header), p.wireForm(&op.Transfer, op.size), false)
	if p.observed() {
		p.emitTransfer(op)
	}
	p.complete(op, EmptyStatus, nil)
}
