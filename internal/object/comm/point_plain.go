package comm

import (
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// These calls lead to the engine's fast path for plain data. They do nothing, and say
// so, unless the arguments are good; the general calls then deal with them.
// Only RecvPlain heeds a context.

// names reports whether a rank and a tag are good and no wildcards.
func (c *Comm) names(peer, tag int) bool {
	return uint(peer) < uint(c.peers.Size()) && uint(tag) <= engine.MaxTag && !c.freed.Load()
}

func (c *Comm) envelope(source, tag int) engine.Envelope {
	return engine.Envelope{Context: uint64(c.context), Source: int32(source), Tag: int32(tag)}
}

// SendPlain reports whether it has done a whole standard send.
func (c *Comm) SendPlain(data []byte, to, tag int, sig signature.Signature, more bool) bool {
	return c.names(to, tag) && c.engine.SendPlain(data, c.envelope(c.rank, tag), c.peers.Endpoint(to), sig, more)
}

// RecvPlain reports whether it has done a receive, and if so returns its outcome.
func (c *Comm) RecvPlain(into []byte, from, tag int, sig signature.Signature) (done bool, s engine.Status, err error) {
	if !c.names(from, tag) {
		return false, s, nil
	}
	s, err = c.engine.RecvPlain(into, c.envelope(from, tag), sig, c.peers.Endpoint(from), &c.scope)
	return true, s, err
}

// StartRecvPlain returns the request in which it has started a receive, a new
// one if given nil, or else nil.
func (c *Comm) StartRecvPlain(request *engine.Request, into []byte, from, tag int, sig signature.Signature) (*engine.Request, engine.Generation) {
	if c.names(from, tag) {
		return c.engine.StartRecvPlain(request, into, c.envelope(from, tag), sig, c.peers.Endpoint(from), &c.scope)
	}
	if from == engine.AnySource && c.names(0, tag) {
		return c.engine.StartRecvPlain(request, into, c.envelope(from, tag), sig, 0, &c.scope)
	}
	return nil, engine.Pinned
}
