package coll

import (
	"cmp"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// A BlockingCall is a call that has its sequence number among a member's collectives.
// It ends with Refuse, Run, or a Repeat that reports true.
type BlockingCall struct {
	member   *Member
	sequence uint64
	holder   bool // of member.blocking, which is the case unless threads of a C program overlap
}

// The parts of Member.counter.
const (
	held       = 1 << iota // a blocking call is under way
	overlapped             // and another has begun meanwhile
	sequenceStep
)

var errOverlap = fault.New(fault.Comm, "two goroutines are in blocking collectives on this communicator at once, "+
	"so the ranks may pair the wrong calls; give each goroutine a communicator of its own, from Dup")

var errThreadsOverlap = fault.New(fault.Comm, "another thread is in a collective on this communicator, "+
	"so the ranks may pair the wrong calls; give each thread a communicator of its own, from MPI_Comm_dup")

// overlapPause is how often a thread looks whether another's call has ended.
const overlapPause = 20 * time.Microsecond

// Begin takes the next sequence number. An area serves one call at a time, so where there
// may be one, the threads of a C program take turns.
func (m *Member) Begin() BlockingCall {
	for {
		old := m.counter.Load()
		if old&held != 0 && !m.typed && m.local.Size() > 1 {
			_ = fault.Breach(errThreadsOverlap)
		}
		if old&held != 0 && m.mayShare && !m.typed {
			time.Sleep(overlapPause)
		} else if m.counter.CompareAndSwap(old, (old+sequenceStep)|held|old&held*overlapped) {
			return BlockingCall{m, old/sequenceStep + 1, old&held == 0}
		}
	}
}

// strayInterval is how many calls share the cost of a look for stray messages.
// The last ones are left to the engine, which looks when it closes.
const strayInterval = 64

// precheck returns why a call of a Go program must not take part, or nil.
func (b BlockingCall) precheck() error {
	m := b.member
	switch {
	case !m.typed:
		return nil
	case !b.holder:
		return errOverlap
	case b.sequence%strayInterval != 0, m.lastRefused.Load() != 0: // a refusal is known to leave some
		return nil
	case m.checker != nil: // which has non-blocking calls share the contexts
		return nil
	}
	return cmp.Or(m.rank.CheckOrphans(m.contexts[0], b.sequence), m.rank.CheckOrphans(m.contexts[1], b.sequence))
}

// Refuse ends a call that fails with err before it takes part, and returns err.
func (b BlockingCall) Refuse(err error) error {
	b.member.refused(b.sequence, err)
	return b.end(err)
}

func (m *Member) refused(sequence uint64, err error) {
	m.lastRefused.Store(sequence)
	context := m.contexts[0]
	if m.remote != nil {
		context = m.contexts[1]
	}
	m.rank.Refused(context, hang.SequenceOf(tagOf(sequence, 0)), err)
}

// end returns the outcome of the call, given that of its messages.
func (b BlockingCall) end(err error) error {
	if b.holder && b.member.counter.And(^uint64(held|overlapped))&overlapped != 0 && b.member.typed {
		return errOverlap
	}
	return err
}

// Repeat runs a call that has not been checked, if it equals one that has and
// whose plan is still there.
func (b BlockingCall) Repeat(c *Call) (repeated bool, err error) {
	if !b.holder || b.member.caches == nil || b.sequence%strayInterval == 0 {
		return false, nil
	}
	for _, p := range &b.member.blocking {
		if p != nil && p.matches(c) {
			return true, b.finish(p)
		}
	}
	return false, nil
}

// Run returns when this rank's part in a call is over.
func (b BlockingCall) Run(c *Call) error {
	m := b.member
	if err := b.precheck(); err != nil {
		return b.Refuse(err)
	}
	if !b.holder || m.caches == nil {
		return b.end(m.runBorrowed(b.sequence, c))
	}
	slot := m.blocking.slotFor(c)
	if *slot == nil {
		*slot = newPlan(m)
		(*slot).blocking = true
	}
	if err := (*slot).prepare(c); err != nil {
		return b.Refuse(err)
	}
	return b.finish(*slot)
}

func (m *Member) runBorrowed(sequence uint64, c *Call) error {
	var l leaf
	if m.pool != nil && l.locate(m, c) {
		return l.run(m, c, tagOf(sequence, c.Kind))
	}
	p, err := m.borrow(sequence, c)
	if err == nil {
		err = p.run(m.Interrupted())
		m.release(p)
	}
	return err
}

func (b BlockingCall) finish(p *plan) error {
	m := b.member
	p.tag = tagOf(b.sequence, p.kind)
	if m.checker != nil {
		p.declare(b.sequence)
	}
	var err error
	if !m.settled && m.dueToShare(p.kind, b.sequence) {
		err = m.share(p)
	} else if b.sequence > area.MaxSequence {
		m.closeArea()
	}
	if !p.built {
		p.build()
	}
	if err == nil {
		err = m.Interrupted()
	}
	if p.area != nil {
		if failure := p.enterArea(b.sequence); err == nil {
			err = failure
		}
	}
	err = p.run(err)
	p.trim()
	return b.end(err)
}

// Start begins a call, which completes the request. After an error the request is untouched.
func (m *Member) Start(request *engine.Request, c *Call) error {
	p, err := m.borrow(m.startSequence(), c)
	if err == nil {
		p.start(request)
	}
	return err
}

// Init plans a persistent call. It takes a sequence number, but sends nothing; the runs
// have contexts of their own.
func (m *Member) Init(c *Call) (*Persistent, error) {
	p, sequence := newPlan(m), m.startSequence()
	p.tag, p.background = tagOf(sequence, c.Kind), &background{persistent: true}
	for i, context := range m.contexts {
		p.contexts[i] = derive(context, persistentCall, sequence)
	}
	if err := p.prepare(c); err != nil {
		return nil, err
	}
	if m.checker != nil {
		p.declare(sequence)
	}
	return &Persistent{p}, nil
}

// Skip takes the sequence number of a call that was refused, so that this rank's next call
// cannot match the messages of those ranks that went ahead.
func (m *Member) Skip(err error) { m.refused(m.nextSequence(), err) }

// Retract gives back the last sequence number, if its call was refused. No other call may be starting.
func (m *Member) Retract() {
	if sequence := m.lastRefused.Swap(0); sequence != 0 && sequence == m.counter.Load()/sequenceStep {
		m.counter.Add(^uint64(sequenceStep - 1))
	}
}

func (m *Member) nextSequence() uint64 { return m.counter.Add(sequenceStep) / sequenceStep }

// startSequence is nextSequence for a call that does not block.
func (m *Member) startSequence() uint64 {
	if m.checker != nil && m.counter.Load()&held != 0 && !m.typed && m.local.Size() > 1 {
		_ = fault.Breach(errThreadsOverlap)
	}
	return m.nextSequence()
}

// tagOf keeps apart the calls in flight, and those of ranks that disagree on the operation.
func tagOf(sequence uint64, kind Kind) int {
	return int((sequence<<hang.KindBits | uint64(kind)) & engine.MaxTag)
}
