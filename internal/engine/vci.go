package engine

import (
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/transport"
)

// A process may have several virtual communication interfaces. Each is a Process of its own, with
// a lock, transports, and a Rank for every rank, and it talks to the same VCI of other processes.
// A communicator lives on one, so threads on different ones share nothing.
//
// The first stands for the whole process: it is started, failed, examined and closed with all the
// others, and it alone meets other jobs. No goroutine holds the locks of two.

// A VCI is the means of one to reach other processes.
type VCI struct {
	Transports []transport.Transport
	Route      Route
}

// siblings is what a VCI knows of the others.
type siblings struct {
	vcis        []*Process
	vci         int `c:"shared"` // its own place among them
	sharingLock sync.Once

	// The others have postponed so many continuations, of which the first so many have run.
	summons, settledSummons uint64
}

// VCIs returns all of p's process, which the caller must not change.
func (p *Process) VCIs() []*Process { return p.vcis }

// FirstVCI returns the one that stands for the process.
func (p *Process) FirstVCI() *Process { return p.vcis[0] }

func (p *Process) hasOtherVCIs() bool { return len(p.vcis) > 1 }

func (r *Rank) on(vci *Process) *Rank {
	if vci == r.process {
		return r
	}
	return vci.local(r.endpoint)
}

// OnFirstVCI returns the same rank there.
func (r *Rank) OnFirstVCI() *Rank { return r.on(r.process.vcis[0]) }

// OnVCIOf returns the same rank on the VCI of a context. Siblings take the further ones in turn.
func (r *Rank) OnVCIOf(c Context) *Rank {
	further := r.process.vcis[1:]
	if len(further) == 0 {
		return r
	}
	return r.on(further[c.ordinal()%uint64(len(further))])
}

// helpOtherVCIs makes progress once on each that owes some and is unattended, so that a
// program need not wait for a progress thread to wake. It releases the lock meanwhile.
func (p *Process) helpOtherVCIs() {
	summons, summoned, settled := p.summons, p.isSummoned(0), true
	p.mu.Unlock()
	for _, other := range p.vcis {
		if other == p {
			continue
		}
		if summoned {
			other.lock()
		} else if !other.mu.TryLock() {
			continue
		}
		if other.postponed.first != nil || !other.driven() && (other.owed() > away || other.held.Load()) {
			other.held.Store(false)
			other.pollOnce()
		}
		settled = settled && other.postponed.first == nil
		other.unlock()
	}
	if p.lock(); settled {
		p.settledSummons = max(p.settledSummons, summons)
	}
}

// isSummoned reports whether a waiter that has answered so many summons must help again.
func (p *Process) isSummoned(answered uint64) bool {
	return p.summons > max(answered, p.settledSummons)
}

// summonOtherVCIs has their waiters help p, which has a continuation that only they may be able to run.
func (p *Process) summonOtherVCIs() {
	for _, other := range p.vcis {
		if other != p {
			go other.Exclusively(func() {
				other.summons++
				other.wakeAll()
			})
		}
	}
}

// spreadFailure has the other VCIs fail as p has.
func (p *Process) spreadFailure() {
	if p.hasOtherVCIs() {
		go p.Fail(p.failure)
	}
}

// spreadRevocation tells the other VCIs. Their ranks may drop requests to recover, and on the first a
// leader may be waiting for that of another group.
func (p *Process) spreadRevocation(context uint64) {
	for _, other := range p.vcis {
		if other != p {
			other.troubled.Store(true)
			go other.Exclusively(func() { other.ulfm.Revoke(context, group.Single(other.first)) })
		}
	}
}

// ShareLock puts all VCIs under the lock of the first, for good, so that a tool sees one event at a
// time and a process that stands still. The first call must hold no lock.
func (p *Process) ShareLock() {
	if first := p.vcis[0]; p.hasOtherVCIs() {
		first.sharingLock.Do(func() {
			var locks []*mutex
			for _, vci := range p.vcis {
				locks = append(locks, &vci.mu)
			}
			share(locks)
		})
	}
}

// underLock returns the VCIs that p's lock guards.
func (p *Process) underLock() []*Process {
	if p.hasOtherVCIs() && p.vcis[len(p.vcis)-1].mu.sharers.Load() != nil {
		return p.vcis
	}
	return p.vcis[p.vci : p.vci+1]
}
