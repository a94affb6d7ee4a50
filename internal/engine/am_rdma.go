package engine

import (
	"errors"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// Expose returns the key with which Access reaches the handler's memory, or nil
// if no transport offers that. The memory is the same each time, and stays
// exposed until Unregister.
func (in *Incoming) Expose(memory []byte) (key []byte) {
	for _, t := range in.token.process.config.Transports {
		if exposer, ok := t.(transport.Exposer); ok && in.target.exposure == nil && len(memory) > 0 {
			if exposure, err := exposer.Expose(memory); err == nil { // else active messages will do
				in.target.exposure = exposure
			}
		}
	}
	if in.target.exposure == nil {
		return nil
	}
	return in.target.exposure.Key()
}

// OffersAccess reports whether any transport of p can read and write peers' memory.
func (p *Process) OffersAccess() bool {
	p.lock()
	defer p.unlock()
	for _, t := range p.config.Transports {
		if _, ok := t.(transport.Exposer); ok {
			return true
		}
	}
	return false
}

// CanAccess reports whether the link to an endpoint, which has answered a message, serves Access.
func (p *Process) CanAccess(e placement.Endpoint) bool {
	p.lock()
	defer p.unlock()
	if p.local(e) != nil {
		return false
	}
	_, ok := p.peerAt(e).link.(transport.RemoteLink)
	return ok
}

// An Access reads or writes a peer's exposed memory. It is ordered with nothing.
type Access struct {
	To     placement.Endpoint
	Key    []byte
	Offset int64
	Local  []byte // not empty, and the engine's until the request is complete
	Write  bool
	What   string // as in ActiveMessage
}

// Access starts an access to an endpoint for which CanAccess holds.
func (r *Rank) Access(a *Access) *Request {
	p := r.process
	p.lock()
	defer p.unlock()
	request, q := r.newAMRequest(&ActiveMessage{To: a.To, What: a.What})
	if q == nil {
		return request
	}
	q.pinned++
	q.end(nil)
	if link := q.to.link.(transport.RemoteLink); a.Write {
		link.Put(a.Key, a.Offset, a.Local, q)
	} else {
		link.Get(a.Key, a.Offset, a.Local, q)
	}
	return request
}

// Completed implements transport.Completion.
func (q *amRequest) Completed(err error) {
	if errors.Is(err, fault.ProcAborted) {
		err = q.to.lostUnderway(err)
	} else if err != nil {
		err = q.to.lossError(err)
	}
	q.returned(err)
}
