package mpiio

import "sync/atomic"

// A lane runs operations one at a time, in the order in which they were called.
type lane struct{ last atomic.Pointer[chan struct{}] }

// A turn is an operation's place in a lane. It must be awaited, and then ended.
type turn struct {
	previous *chan struct{}
	done     chan struct{}
}

func (l *lane) join() turn {
	done := make(chan struct{})
	return turn{l.last.Swap(&done), done}
}

func (t turn) await() {
	if t.previous != nil {
		<-*t.previous
	}
}

func (t turn) end() { close(t.done) }

// drain waits for the operations that have joined.
func (l *lane) drain() { turn{previous: l.last.Load()}.await() }
