package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// mutex is a lock that costs one atomic operation when it is free, where
// sync.Mutex costs two. Unlock wakes nobody: of the goroutines that want the
// lock, one spins for it and the rest sleep behind that one. It is never held
// for long, since the poller steps aside when it is wanted.
type mutex struct {
	held   atomic.Uint64 `c:"shared"`
	wanted atomic.Int32  `c:"shared"`
	queue  sync.Mutex

	// contention grows when Lock must wait, and is used up by holders that let go of the
	// lock for a while. So a program of one thread pays nothing for that. The lock guards it.
	contention int

	callingBack atomic.Uint64 // its holder is running a function of the program
}

func (m *mutex) Lock() {
	if !m.held.CompareAndSwap(0, 1) {
		m.lockAndCount()
	}
}

func (m *mutex) lockAndCount() {
	const perWait, most = 64, 256
	m.lockContended()
	m.contention = min(m.contention+perWait, most)
}

// othersMayWant reports whether the holder should let go while it is in the kernel.
func (m *mutex) othersMayWant() bool {
	if m.contention == 0 {
		return false
	}
	m.contention--
	return true
}

func (m *mutex) Unlock() { sharedmem.StoreRelease(&m.held, 0) }

func (m *mutex) lockContended() {
	const spinsPerYield, yieldsBeforeSleep = 512, 16
	if m.heldByCallback() {
		panic(ErrInCallback)
	}
	m.wanted.Add(1)
	m.queue.Lock()
	for spins := 1; m.held.Load() != 0 || !m.held.CompareAndSwap(0, 1); spins++ {
		switch {
		case spins%spinsPerYield != 0:
		case spins < spinsPerYield*yieldsBeforeSleep:
			runtime.Gosched() // the holder may be waiting for this thread
		default:
			// Or for this core. Yielding that would lose a time slice to every busy program.
			time.Sleep(time.Microsecond)
		}
	}
	m.wanted.Add(-1)
	m.queue.Unlock()
}

func (p *Process) lock() { p.mu.Lock() }

// unlock first runs the continuations that became due under the lock, and arms what must be.
func (p *Process) unlock() {
	if p.due.first != nil {
		p.runContinuations()
	}
	if p.unsettled {
		p.leave()
	}
	p.mu.Unlock()
}
