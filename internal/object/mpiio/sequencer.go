package mpiio

import "sync/atomic"

// A sequencer runs operations one at a time, in the order in which they were called.
type sequencer struct{ last atomic.Pointer[chan struct{}] }

// A slot is an operation's place in a sequencer. It must be awaited, and then ended.
type slot struct {
	previous *chan struct{}
	done     chan struct{}
}

func (l *sequencer) join() slot {
	done := make(chan struct{})
	return slot{l.last.Swap(&done), done}
}

func (t slot) await() {
	if t.previous != nil {
		<-*t.previous
	}
}

func (t slot) end() { close(t.done) }

// drain waits for the operations that have joined.
func (l *sequencer) drain() { slot{previous: l.last.Load()}.await() }
