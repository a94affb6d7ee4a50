package bootstrap

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// A FailureDetector is the line to a launcher that lets the job outlive its ranks. A
// message that cannot be sent is dropped, since the process ends with its agent.
type FailureDetector struct {
	session *agentSession

	// The session's lock guards these.
	handler func(control.Message)
	early   []control.Message
}

// Listen passes on each control.Died and control.Released, in order, beginning with those that have come already.
func (d *FailureDetector) Listen(handler func(control.Message)) {
	d.session.mu.Lock()
	defer d.session.mu.Unlock()
	for _, m := range d.early {
		handler(m)
	}
	d.handler, d.early = handler, nil
}

func (d *FailureDetector) deliver(m control.Message) {
	d.session.mu.Lock()
	defer d.session.mu.Unlock()
	if d.handler == nil {
		d.early = append(d.early, m)
	} else {
		d.handler(m)
	}
}

// Suspect says that a peer cannot be reached.
func (d *FailureDetector) Suspect(peer placement.Process, cause error) {
	if d.session.membership.Map.Has(peer) {
		_ = d.session.send(control.Suspected{By: d.session.index(), Process: int(peer.Index), Reason: cause.Error()})
	}
}

// Crashed says that one of this process's ranks has died.
func (d *FailureDetector) Crashed(f Failure) {
	_ = d.session.send(control.Crashed{Process: d.session.index(), Rank: f.Rank, Status: f.Status, Message: f.Message})
}

// Aborted asks for the end of some processes.
func (d *FailureDetector) Aborted(m control.Aborted) { _ = d.session.send(m) }

// Closing says that this process waits for control.Released.
func (d *FailureDetector) Closing(noticed []int) {
	_ = d.session.send(control.Closing{Process: d.session.index(), Noticed: noticed})
}
