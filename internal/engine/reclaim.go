package engine

import (
	"fmt"
	"time"

	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Once the pool has lent all that it may, a busy sender would never get credit. So
// each time that one is refused, one borrower is looked at, in turn, and is asked
// for its unused credit if it has long been idle.

// creditIdleAfter is how long a borrower must be idle, and how soon a sender must be refused again to count as busy.
const creditIdleAfter = 100 * time.Millisecond

// A loan is what a peer's allowance has grown by.
type loan struct {
	listed    bool // among the borrowers
	recalled  bool // and the answer is due
	idle      bool // no credit was returned since idleSince
	idleSince time.Duration
	busyUntil time.Duration
}

func (from *peer) borrowed() int { return from.allowance - from.firstAllowance() }

func (from *peer) listAsBorrower() {
	if !from.loan.listed {
		from.loan.listed = true
		from.process.pool.borrowers.Push(from)
	}
}

// reclaimFor follows the refusal of more credit to a sender.
func (p *Process) reclaimFor(refused *peer) {
	now := p.Now()
	busy := now < refused.loan.busyUntil
	if refused.loan.busyUntil = now + creditIdleAfter; !busy || p.pool.borrowers.Empty() {
		return
	}
	other := p.pool.borrowers.Pop()
	l := &other.loan
	switch l.listed = false; {
	case other.lost != nil:
		other.shrinkAllowance(other.borrowed())
	case other == refused || l.recalled || other.borrowed() == 0:
	case !l.idle:
		l.idle, l.idleSince = true, now
	case now-l.idleSince >= creditIdleAfter:
		l.recalled, l.idle = true, false
		other.sendCounted(&wire.Header{Kind: wire.Credit, Flags: wire.Recall})
	}
	if other.borrowed() > 0 {
		other.listAsBorrower()
	}
}

func (from *peer) shrinkAllowance(by int) {
	from.allowance -= by
	from.process.pool.free += by
}

// handleRecall takes a recall of credit, or its answer.
func (from *peer) handleRecall(h *wire.Header) error {
	if from.count(-1); h.Flags&wire.CreditAck == 0 {
		unused := max(from.credit-from.firstAllowance(), 0)
		from.credit -= unused
		from.sendCounted(&wire.Header{Kind: wire.Credit, Flags: wire.Recall | wire.CreditAck, Size: int64(unused)})
		return nil
	}
	if !from.loan.recalled || h.Size > int64(from.borrowed()) {
		return fmt.Errorf("it gives back %d bytes of credit that were not asked for, or not lent", h.Size)
	}
	from.loan.recalled = false
	from.shrinkAllowance(int(h.Size))
	owed := min(from.owed, from.borrowed())
	from.owed -= owed
	from.shrinkAllowance(owed)
	return nil
}
