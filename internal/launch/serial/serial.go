// Package serial runs functions one at a time, in the order they were posted.
// State that only they touch needs no lock, and posting never blocks, so loops
// can post to one another without deadlock.
package serial

import (
	"sync"
	"time"
)

// Loop is a queue of functions. Its methods are safe for concurrent use.
type Loop struct {
	wake    chan struct{}
	stopped chan struct{}
	stop    sync.Once

	mu    sync.Mutex
	queue []func()
}

// Start returns a running loop.
func Start() *Loop {
	l := &Loop{wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	go l.run()
	return l
}

// Post queues f, unless the loop has stopped.
func (l *Loop) Post(f func()) {
	if l.hasStopped() {
		return
	}
	l.mu.Lock()
	l.queue = append(l.queue, f)
	l.mu.Unlock()
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// After posts f when d has passed.
func (l *Loop) After(d time.Duration, f func()) *time.Timer {
	return time.AfterFunc(d, func() { l.Post(f) })
}

// Stop drops the functions that have not begun.
func (l *Loop) Stop() { l.stop.Do(func() { close(l.stopped) }) }

// Stopped is closed by Stop.
func (l *Loop) Stopped() <-chan struct{} { return l.stopped }

func (l *Loop) hasStopped() bool {
	select {
	case <-l.stopped:
		return true
	default:
		return false
	}
}

func (l *Loop) run() {
	for {
		select {
		case <-l.stopped:
			return
		case <-l.wake:
		}
		l.mu.Lock()
		batch := l.queue
		l.queue = nil
		l.mu.Unlock()
		for _, f := range batch {
			if l.hasStopped() {
				return
			}
			f()
		}
	}
}
