package circuit

import "slices"

const (
	baseWindow = 64 << 10 // which every segment has without asking
	maxWindow  = 1 << 30
	growth     = 8
	maxQuantum = 256 << 10 // of consumed bytes that are not yet credited

	// inspected is how many holders a segment that cannot grow looks at for idle credit.
	inspected = 8

	// HopWindow is enough between a member and its gateway, even if they share a core.
	HopWindow = 1 << 20
)

// A window bounds what a segment may have to hold: size = lent + held + owed.
//
// It grows when its writer has run out of credit although its reader has kept
// up, which means that the window is the limit. A slow reader's never does.
type window struct {
	size int
	lent int // to the writer
	held int // received and not consumed
	owed int // consumed and not credited

	wanted bool // the writer has run out
	active bool // since the last inspection
}

// A Budget is the memory from which the windows of some ports grow.
type Budget struct {
	size, free int
	holders    []*Segment // whose windows have grown
	hand       int        // the next of them to inspect
}

// NewBudget returns a budget of size bytes.
func NewBudget(size int) *Budget { return &Budget{size: size, free: size} }

// share leaves room for one more holder.
func (b *Budget) share() int { return baseWindow + b.size/(max(len(b.holders), 1)+1) }

// reclaim asks holders that have been idle since their last inspection for their credit.
func (b *Budget) reclaim() {
	for range min(inspected, len(b.holders)) {
		b.hand = (b.hand + 1) % len(b.holders)
		s := b.holders[b.hand]
		if !s.active && s.held == 0 {
			s.send(kindReclaim, 0, nil)
		}
		s.active = false
	}
}

// Consumed says that n of the bytes that the handler was given are no longer
// held. It is due even after the segment has closed.
func (s *Segment) Consumed(n int) {
	s.held -= n
	s.owed += n
	if s.closed {
		s.release()
		return
	}
	s.settle()
}

// settle resizes the window and grants the credit that is due.
func (s *Segment) settle() {
	budget := s.port.config.Budget
	if s.wanted && s.held == 0 {
		s.wanted = false
		desired := min(min(s.size, maxWindow/growth)*growth, s.port.config.MaxWindow, maxWindow) - s.size
		extra := min(desired, budget.share()-s.size, budget.free/2)
		s.resize(max(extra, 0))
		if extra < desired {
			budget.reclaim()
		}
	} else if excess := s.size - budget.share(); excess > 0 {
		s.resize(-min(excess, s.owed))
	}
	if s.owed >= min(s.size/4, maxQuantum) {
		grant := s.owed
		s.lent, s.owed = s.lent+grant, 0
		s.send(kindCredit, uint32(grant), nil)
	}
}

func (s *Segment) takeBack(credit uint32) error {
	if uint64(credit) > uint64(min(s.lent, s.size-baseWindow)) {
		return malformed("a return of %d bytes of credit", credit)
	}
	s.lent -= int(credit)
	s.owed += int(credit)
	s.resize(-min(s.owed, s.size-baseWindow))
	s.settle()
	return nil
}

// release gives back all of a closed segment's window that is not held.
func (s *Segment) release() {
	s.owed, s.lent = s.owed+s.lent, 0
	s.resize(-min(s.owed, s.size-baseWindow))
}

// resize adds to what is owed, or takes from it.
func (s *Segment) resize(change int) {
	budget := s.port.config.Budget
	if change > 0 && s.size == baseWindow {
		budget.holders = append(budget.holders, s)
	}
	s.size, s.owed, budget.free = s.size+change, s.owed+change, budget.free-change
	if change < 0 && s.size == baseWindow {
		budget.holders = slices.DeleteFunc(budget.holders, func(other *Segment) bool { return other == s })
	}
}
