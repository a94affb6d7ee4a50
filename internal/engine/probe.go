package engine

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// A Message is what a matched probe has taken out of matching. The zero value holds none.
type Message struct {
	message *message `c:"shared"`
}

// Probe waits for a message that t accepts, and describes it. With claim not
// nil, it takes the message for StartRecvMessage.
func (r *Rank) Probe(t *Transfer, claim *Message) (Status, error) {
	p := r.process
	p.lock()
	if s, found, err := r.peek(t, claim); found || err != nil {
		p.unlock()
		return s, err
	}
	w := p.newWaiter(r)
	r.postProbe(&w.own, t, claim)
	defer p.unlock()
	return p.finish(w)
}

func (r *Rank) postProbe(request *Request, t *Transfer, claim *Message) {
	if claim != nil {
		op := r.begin(request, claiming, t)
		op.claim = claim
		r.post(op)
		return
	}
	if r.probes == nil {
		r.probes = new(match.Posted[operation])
	}
	op := r.begin(request, probing, t)
	op.entry.Key, op.stage = t.key(), queued
	r.probes.Add(&op.entry)
	r.advertise(t)
}

// Iprobe is Probe without waiting.
func (r *Rank) Iprobe(t *Transfer, claim *Message) (s Status, found bool, err error) {
	p := r.process
	p.lock()
	defer p.unlock()
	if s, found, err = r.peek(t, claim); found || err != nil {
		return s, found, err
	}
	p.pollOnceFor(p.reachOf(t))
	if s, found, err = r.peek(t, claim); !found {
		r.advertiseProbe(t)
		p.backOff()
	}
	return s, found, err
}

func (r *Rank) peek(t *Transfer, claim *Message) (Status, bool, error) {
	p := r.process
	if err := r.startError(t); err != nil {
		return EmptyStatus, false, err
	}
	var m *message
	if p.observed() {
		m = r.peekObserved(t.key(), claim != nil)
	} else {
		m = r.unexpected.Find(t.key())
	}
	if m == nil {
		if p.lost != nil {
			return EmptyStatus, false, p.lossOf(&operation{Transfer: *t, rank: r, role: probing})
		}
		return EmptyStatus, false, nil
	}
	if claim != nil {
		r.unexpected.Remove(&m.entry)
		p.pool.unlist(m)
		if m.form == localSend {
			m.other.stage = running
		}
		r.claim(claim, m)
	}
	return m.status(), true, nil
}

func (r *Rank) claim(claim *Message, m *message) {
	p := r.process
	if claim.message = m; m.form == remoteRTS {
		delete(m.from.cancellable, m.sendID)
	}
	p.claimedCredit += m.heldCredit()
	if p.claims != nil {
		p.claims[m] = r
	}
}

func (p *Process) unclaim(m *message) {
	p.claimedCredit -= m.heldCredit()
	delete(p.claims, m)
}

// StartRecvMessage starts to receive a claimed message into t's buffer, and empties claim.
func (r *Rank) StartRecvMessage(request *Request, t *Transfer, claim *Message) {
	p := r.process
	p.lock()
	defer p.unlock()
	op := r.begin(request, receiving, t)
	if p.observed() {
		p.emitActivate(op)
	}
	m := claim.message
	if err := r.unusable(); err != nil {
		p.fail(op, err)
	} else if m == nil {
		p.fail(op, fault.New(fault.Request, "the message has been received already"))
	} else {
		claim.message = nil
		p.unclaim(m)
		p.matched(op, m)
	}
}
