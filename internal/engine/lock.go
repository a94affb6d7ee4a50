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

	// sharers, once set, are the mutexes that are one lock with this: the first of them.
	// The others stay held and wanted, which keeps the fast paths out and makes a poller step aside.
	sharers atomic.Pointer[[]*mutex]
}

// share makes one lock of several, of which the caller holds none.
func share(all []*mutex) {
	for i, m := range all {
		m.Lock()
		if i > 0 {
			m.wanted.Add(1)
		}
		if m.sharers.Store(&all); i == 0 {
			m.Unlock()
		}
	}
}

// standIn returns the mutex that is taken in m's place, which is mostly m.
func (m *mutex) standIn() *mutex {
	if all := m.sharers.Load(); all != nil {
		return (*all)[0]
	}
	return m
}

func (m *mutex) TryLock() bool {
	m = m.standIn()
	return m.wanted.Load() == 0 && m.held.Load() == 0 && m.held.CompareAndSwap(0, 1)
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

func (m *mutex) Unlock() { sharedmem.StoreRelease(&m.standIn().held, 0) }

func (m *mutex) lockContended() {
	if m.heldByCallback() {
		panic(ErrInCallback)
	}
	for !m.standIn().queueFor() {
		continue
	}
}

// queueFor takes m, or gives up once another stands in for it.
func (m *mutex) queueFor() (taken bool) {
	const spinsPerYield, yieldsBeforeSleep = 512, 16
	m.wanted.Add(1)
	m.queue.Lock()
	for spins := 1; m.standIn() == m; spins++ {
		if taken = m.held.Load() == 0 && m.held.CompareAndSwap(0, 1); taken {
			break
		}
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
	return taken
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
