package check

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A loan is of the buffers that an access to a window or a file takes its data from. It lasts until
// the program knows that the access is complete: from its request, or from a call that completes them all.
type loan struct {
	checker   *Checker
	rank      *engine.Rank
	object    string // "window" or "file"
	side      Side
	buffers   []datatype.Buffer
	checksums []uint32

	once sync.Once // so that no call frees the buffers while another reads them
	over atomic.Bool
}

// loans are those that one call would end.
type loans []*loan

const mostLoans = 1 << 10

// lend adds a loan in the call that starts an access. Request is nil if it has none.
func (c *Checker) lend(list loans, r *engine.Rank, object string, request *engine.Request, buffers ...datatype.Buffer) loans {
	if len(list) == cap(list) || len(list) == mostLoans {
		list = slices.DeleteFunc(list, func(l *loan) bool { return l.over.Load() })
	}
	if len(list) == mostLoans || request == nil && len(buffers) == 0 {
		return list
	}
	l := &loan{checker: c, rank: r, object: object, side: Caller(r, nil), buffers: buffers}
	for _, b := range buffers {
		l.checksums = append(l.checksums, checksum(b))
	}
	if request != nil {
		c.owe(l, debt{r, requestLeft, l.side, "starts it", notWaitedFor})
		c.process.Exclusively(func() { c.loans[request] = l })
	}
	return append(list, l)
}

// end compares the buffers with what they held at the start, unless the program may have learnt
// of the completion unseen. It does nothing on nil.
func (l *loan) end(compare bool) {
	if l == nil {
		return
	}
	l.once.Do(func() {
		if compare && !slices.EqualFunc(l.buffers, l.checksums, func(b datatype.Buffer, sum uint32) bool { return checksum(b) == sum }) {
			l.checker.found("the buffer of an access to a "+l.object+" was changed in flight", l.side, "starts the access", Caller(l.rank, nil), "completes it, and finds other data")
		}
		l.buffers = nil
		l.checker.settle(l)
		l.over.Store(true)
	})
}

func (list loans) end() {
	for _, l := range list {
		l.end(true)
	}
}

// Follows says that the program gets request in place of that of an access. It does nothing on nil.
func (c *Checker) Follows(request, access *engine.Request) {
	if c == nil {
		return
	}
	c.process.Exclusively(func() {
		c.loans[request] = c.loans[access]
		delete(c.loans, access)
	})
}
