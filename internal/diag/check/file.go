package check

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A File checks one rank's use of a file.
type File struct {
	Object
	checker     *Checker
	me          int
	epoch       atomic.Uint64
	collectives atomic.Uint64

	mu    sync.Mutex
	loans loans
}

// NewFile comes before any rank's access. It returns nil on nil.
func (c *Checker) NewFile(o Object, name string) *File {
	if c == nil {
		return nil
	}
	f := &File{Object: o, checker: c}
	if f.me, _ = o.Members.RankOf(o.Rank.Endpoint()); f.me == 0 {
		o.Rank.Register(o.ledgerContext(), &ledger{checker: c, file: true, subject: name})
	}
	c.owe(f, debt{o.Rank, "a file is left open", Caller(o.Rank, nil), "opens " + name, "finalizes, and has not closed it"})
	return f
}

// Close does nothing on nil.
func (f *File) Close() {
	if f != nil {
		f.endLoans()
		f.checker.settle(f)
		f.Rank.Unregister(f.ledgerContext())
	}
}

// Synced follows a collective call that orders all accesses before it with all after. It does nothing on nil.
func (f *File) Synced() {
	if f != nil {
		f.endLoans()
		f.epoch.Add(1)
	}
}

// Started ends a call that has started an access in a request. The program must leave the sources alone.
func (f *File) Started(request *engine.Request, sources ...datatype.Buffer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loans = f.checker.lend(f.loans, f.Rank, "file", request, sources...)
}

func (f *File) endLoans() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loans.end()
	f.loans = nil
}

// A FileAccess is a read or a write outside atomic mode.
type FileAccess struct {
	Data               datatype.Buffer
	Writes, Collective bool
	Compared           bool // if collective, the library compares the ranks' data itself
}

// Begin runs in the call that starts an access. Its result is for when that has succeeded, on any goroutine.
func (f *File) Begin(a FileAccess) (done func(runs iter.Seq2[int, int])) {
	e := &entry{Side: Caller(f.Rank, nil), Origin: f.me, Epoch: f.epoch.Load(), Effect: Reads, Transient: !a.Writes}
	if a.Writes {
		e.Effect, e.Checksum = Writes, checksum(a.Data)
	}
	if a.Collective {
		if number := f.collectives.Add(1); a.Compared {
			e.Compared = number
		}
	}
	return func(runs iter.Seq2[int, int]) {
		if e.Runs = runsOf(runs, a.Data.Size()); f.Members.Size() > 1 {
			f.post(0, e, true)
		}
	}
}
