package bootstrap

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// A FailureDetector is the line to a launcher that lets the job outlive its ranks. A
// message that cannot be sent is dropped, since the process ends with its agent.
type FailureDetector struct {
	session *launched

	// The session's lock guards these.
	handler func(control.Message)
	early   []control.Message
}

// Listen passes on each control.Died and control.Released, in order, beginning with those that have come already.
func (w *FailureDetector) Listen(handler func(control.Message)) {
	w.session.mu.Lock()
	defer w.session.mu.Unlock()
	for _, m := range w.early {
		handler(m)
	}
	w.handler, w.early = handler, nil
}

func (w *FailureDetector) deliver(m control.Message) {
	w.session.mu.Lock()
	defer w.session.mu.Unlock()
	if w.handler == nil {
		w.early = append(w.early, m)
	} else {
		w.handler(m)
	}
}

// Suspect says that a peer cannot be reached.
func (w *FailureDetector) Suspect(peer placement.Process, cause error) {
	if w.session.membership.Map.Has(peer) {
		_ = w.session.send(control.Suspected{By: w.session.index(), Process: int(peer.Index), Reason: cause.Error()})
	}
}

// Crashed says that one of this process's ranks has died.
func (w *FailureDetector) Crashed(f Failure) {
	_ = w.session.send(control.Crashed{Process: w.session.index(), Rank: f.Rank, Status: f.Status, Message: f.Message})
}

// Aborted asks for the end of some processes.
func (w *FailureDetector) Aborted(m control.Aborted) { _ = w.session.send(m) }

// Closing says that this process waits for control.Released.
func (w *FailureDetector) Closing(noticed []int) {
	_ = w.session.send(control.Closing{Process: w.session.index(), Noticed: noticed})
}
