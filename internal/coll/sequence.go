package coll

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Turn is the place of a blocking call in the order of a member's collectives.
// It ends with Refuse, Run, or a Repeat that reports true.
type Turn struct {
	member *Member
	number uint64
	holder bool // of member.blocking, which is the case unless threads of a C program overlap
}

// The parts of Member.turns.
const (
	held       = 1 << iota // a blocking call is under way
	overlapped             // and another has begun meanwhile
	turnStep
)

var errOverlap = fault.New(fault.Comm, "two goroutines are in blocking collectives on this communicator at once, "+
	"so the ranks may pair the wrong calls; give each goroutine a communicator of its own, from Dup")

// Begin takes the next turn.
func (m *Member) Begin() Turn {
	for {
		if old := m.turns.Load(); m.turns.CompareAndSwap(old, (old+turnStep)|held|old&held*overlapped) {
			return Turn{m, old/turnStep + 1, old&held == 0}
		}
	}
}

// strayInterval is how many calls share the cost of a look for stray messages.
// The last ones are left to the engine, which looks when it closes.
const strayInterval = 64

// objection returns why a call of a Go program must not take part, or nil.
func (t Turn) objection() error {
	m := t.member
	switch {
	case !m.typed:
		return nil
	case !t.holder:
		return errOverlap
	case t.number%strayInterval != 0, m.lastRefused.Load() != 0: // a refusal is known to leave some
		return nil
	case m.checker != nil: // which has non-blocking calls share the contexts
		return nil
	}
	return cmp.Or(m.rank.CheckOrphans(m.contexts[0], t.number), m.rank.CheckOrphans(m.contexts[1], t.number))
}

// Refuse ends the turn of a call that fails with err before it takes part, and returns err.
func (t Turn) Refuse(err error) error {
	t.member.refused(t.number, err)
	return t.end(err)
}

func (m *Member) refused(turn uint64, err error) {
	m.lastRefused.Store(turn)
	context := m.contexts[0]
	if m.remote != nil {
		context = m.contexts[1]
	}
	m.rank.Refused(context, hang.TurnOf(tagOf(turn, 0)), err)
}

// end returns the outcome of the call, given that of its messages.
func (t Turn) end(err error) error {
	if t.holder && t.member.turns.And(^uint64(held|overlapped))&overlapped != 0 && t.member.typed {
		return errOverlap
	}
	return err
}

// Repeat runs a call that has not been checked, if it equals one that has and
// whose plan is still there.
func (t Turn) Repeat(c *Call) (repeated bool, err error) {
	if !t.holder || t.member.caches == nil || t.number%strayInterval == 0 {
		return false, nil
	}
	for _, p := range &t.member.blocking {
		if p != nil && p.serves(c) {
			return true, t.finish(p)
		}
	}
	return false, nil
}

// Run returns when this rank's part in a call is over.
func (t Turn) Run(c *Call) error {
	m := t.member
	if err := t.objection(); err != nil {
		return t.Refuse(err)
	}
	if !t.holder || m.caches == nil {
		return t.end(m.runBorrowed(t.number, c))
	}
	slot := m.blocking.slotFor(c)
	if *slot == nil {
		*slot = newPlan(m)
	}
	if err := (*slot).adopt(c); err != nil {
		return t.Refuse(err)
	}
	return t.finish(*slot)
}

func (m *Member) runBorrowed(turn uint64, c *Call) error {
	var l leaf
	if m.crowd != nil && l.locate(m, c) {
		return l.run(m, c, tagOf(turn, c.Kind))
	}
	p, err := m.borrow(turn, c)
	if err == nil {
		err = p.run()
		m.shelve(p)
	}
	return err
}

func (t Turn) finish(p *plan) error {
	p.tag = tagOf(t.number, p.kind)
	if t.member.checker != nil {
		p.declare(t.number)
	}
	err := p.run()
	p.rest()
	return t.end(err)
}

// Start begins a call, which completes the request. After an error the request is untouched.
func (m *Member) Start(request *engine.Request, c *Call) error {
	p, err := m.borrow(m.nextTurn(), c)
	if err == nil {
		p.start(request)
	}
	return err
}

// Init plans a persistent call. It takes a turn, but sends nothing; the runs
// have contexts of their own.
func (m *Member) Init(c *Call) (*Persistent, error) {
	p, turn := newPlan(m), m.nextTurn()
	p.tag, p.background = tagOf(turn, c.Kind), &background{persistent: true}
	for i, context := range m.contexts {
		p.contexts[i] = derive(context, persistentCall, turn)
	}
	if err := p.adopt(c); err != nil {
		return nil, err
	}
	if m.checker != nil {
		p.declare(turn)
	}
	return &Persistent{p}, nil
}

// Skip takes the turn of a call that was refused, so that this rank's next call
// cannot match the messages of those ranks that went ahead.
func (m *Member) Skip(err error) { m.refused(m.nextTurn(), err) }

// Retract gives back the last turn, if its call was refused. No other call may be starting.
func (m *Member) Retract() {
	if turn := m.lastRefused.Swap(0); turn != 0 && turn == m.turns.Load()/turnStep {
		m.turns.Add(^uint64(turnStep - 1))
	}
}

func (m *Member) nextTurn() uint64 { return m.turns.Add(turnStep) / turnStep }

// tagOf keeps apart the calls in flight, and those of ranks that disagree on the operation.
func tagOf(turn uint64, kind Kind) int {
	return int((turn<<hang.KindBits | uint64(kind)) & engine.MaxTag)
}
