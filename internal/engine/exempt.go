package engine

import (
	"context"
	"encoding/binary"
)

// Ranks may stop at different collectives of a communicator once its context has ended,
// or a wait has given up. What they leave behind is then no mistake. A process tells its
// peers of such communicators when its last rank finalizes.

// exemptions has the engine's contexts of those, each with the Err of the Go context that must have
// ended first, or nil.
type exemptions map[Context]func() error

const (
	keptExemptions         = 1 << 10
	everyContext   Context = 0 // stands for all, once there are more; no collective has it
)

// A collective is the continuation of one, which knows the contexts of its messages.
type collective interface{ Contexts() [4]Context }

// ExemptAfter says that ranks may leave the collectives of some contexts at different calls, once until has ended.
func (r *Rank) ExemptAfter(until context.Context, contexts [4]Context) {
	r.process.lock()
	defer r.process.unlock()
	r.process.exempt(until.Err, contexts[:]...)
}

func (p *Process) exempt(until func() error, contexts ...Context) {
	if p.exemptions == nil {
		p.exemptions = exemptions{}
	}
	for _, c := range contexts {
		if len(p.exemptions) >= keptExemptions {
			p.exemptions = exemptions{everyContext: nil}
		}
		if !p.exemptions.has(c) {
			p.exemptions[c] = until
		}
	}
}

func (e exemptions) has(c Context) bool {
	_, all := e[everyContext]
	until, known := e[c]
	return all || known && (until == nil || until() != nil)
}

func (to *peer) sendExemptions() {
	var data []byte
	for c := range to.process.exemptions {
		if to.process.exemptions.has(c) {
			data = binary.LittleEndian.AppendUint64(data, uint64(c))
		}
	}
	to.process.sendOOB(to, exemptTopic, data)
}

// Exempt reports, after Close, whether ranks may have stopped at different collectives of c.
func (p *Process) Exempt(c Context) bool {
	p.lock()
	defer p.unlock()
	return p.isExempt(c)
}

func (p *Process) isExempt(c Context) bool {
	for _, early := range p.oob.early[exemptTopic] {
		for data := early.data; len(data) >= 8; data = data[8:] {
			p.exempt(nil, Context(binary.LittleEndian.Uint64(data)))
		}
	}
	p.oob.early[exemptTopic] = nil
	return p.exemptions.has(c)
}
