package coll

import (
	"math/bits"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A schedule is the steps of one rank in one collective. Algorithms append to
// it; it can then be run many times, and its memory serves the next build.
//
// Messages gather in the open round until wait closes it. Local steps run after
// the messages of the open round, in the order they were added.
type schedule struct {
	*plan
	steps           []step
	recvs, sends    []engine.Transfer
	combiners       []combiner
	sharedTasks     []sharedTask
	partialSums     []datatype.Buffer // of those tasks
	loops           []loop
	open            int // 1 + the index of the step that holds the open round, or 0
	scratch         arena
	temporaries     []datatype.Buffer // where operands wait for their reduction; reused by every round
	temporariesUsed int

	at, iteration int       // the next step, and the next iteration if that is a loop
	inner         *schedule // the current iteration
}

// A step is local work, a loop, or else a round of messages.
type step struct {
	local            func(*plan, *step) error
	dst, left, right datatype.Buffer
	number           int // an operand of local
	shared           *sharedTask
	loop             int // 1 + an index of loops
	recvs, sends     span
}

type span struct{ from, to int }

func (s span) of(b datatype.Buffer) datatype.Buffer { return b.Sub(s.from, s.to-s.from) }

// A loop stands for many similar rounds, which are built one iteration at a time.
// That keeps a schedule small however many ranks or segments there are.
type loop struct {
	body       func(s *schedule, t task, iteration int)
	task       task
	iterations int
}

// unrolled is the most iterations that are built in advance.
const unrolled = 3

func (s *schedule) reset() {
	s.steps, s.recvs, s.sends = s.steps[:0], s.recvs[:0], s.sends[:0]
	s.combiners, s.loops, s.temporaries = s.combiners[:0], s.loops[:0], s.temporaries[:0]
	s.sharedTasks, s.partialSums = s.sharedTasks[:0], s.partialSums[:0]
	s.open, s.temporariesUsed, s.at, s.iteration = 0, 0, 0, 0
	s.scratch.reset()
}

// forget also drops every reference to the caller's memory.
func (s *schedule) forget() {
	s.reset()
	clear(s.steps[:cap(s.steps)])
	clear(s.recvs[:cap(s.recvs)])
	clear(s.sends[:cap(s.sends)])
	clear(s.combiners[:cap(s.combiners)])
	clear(s.sharedTasks[:cap(s.sharedTasks)])
	clear(s.partialSums[:cap(s.partialSums)])
	clear(s.loops[:cap(s.loops)])
	clear(s.temporaries[:cap(s.temporaries)])
	if s.inner != nil {
		s.inner.forget()
	}
}

func (s *schedule) round() *step {
	if s.open == 0 {
		s.steps = append(s.steps, step{recvs: span{len(s.recvs), len(s.recvs)}, sends: span{len(s.sends), len(s.sends)}})
		s.open = len(s.steps)
	}
	return &s.steps[s.open-1]
}

// wait closes the open round: later messages start once its own are complete.
func (s *schedule) wait() { s.open, s.temporariesUsed = 0, 0 }

func (s *schedule) send(t *task, to int, b datatype.Buffer) {
	s.round().sends.to++
	peers, context := s.side(t.remote)
	s.sends = append(s.sends, engine.Transfer{
		Buffer: b, Context: context, Scope: s.scope, Peer: peers.Endpoint(t.rank(to)), Source: s.member.me,
		Signature: s.signatureOf(t, b),
	})
}

func (s *schedule) recv(t *task, from int, b datatype.Buffer) {
	s.round().recvs.to++
	peers, context := s.side(t.remote)
	rank, mode := t.rank(from), engine.Exact
	if s.takesShortBlocks() {
		mode = engine.NonEmpty // an empty message is the news of a failure
	}
	s.recvs = append(s.recvs, engine.Transfer{
		Buffer: b, Context: context, Scope: s.scope, Peer: peers.Endpoint(rank), Source: rank, Mode: mode,
		Signature: s.signatureOf(t, b),
	})
}

// recvReduce stores in dst the reduction of own and of what a member sends,
// with the lower member's operand on the left. Where it can, it reduces while
// the message is copied. The round's sends must have been added.
func (s *schedule) recvReduce(t *task, from int, dst, own datatype.Buffer) {
	s.recvReduceAs(t, from, from < t.me, dst, own)
}

// recvReduceAs is recvReduce for an own operand that may be of other members.
func (s *schedule) recvReduceAs(t *task, from int, theirsLeft bool, dst, own datatype.Buffer) {
	if s.fusable && !s.busy(dst) {
		s.recv(t, from, dst)
		s.combiners = append(s.combiners, combiner{s.kernel, dst.Base, own.Base, bits.TrailingZeros(uint(dst.Type.Size())), theirsLeft})
		s.recvs[len(s.recvs)-1].Combiner = &s.combiners[len(s.combiners)-1]
		return
	}
	theirs := s.temporary(dst)
	s.recv(t, from, theirs)
	if theirsLeft {
		s.reduce(dst, theirs, own)
	} else {
		s.reduce(dst, own, theirs)
	}
}

// busy reports whether the open round already has a use for b.
func (s *schedule) busy(b datatype.Buffer) bool {
	if s.open == 0 {
		return false
	}
	round := s.round()
	for i := round.sends.from; i < round.sends.to; i++ {
		if s.sends[i].Buffer.Base == b.Base {
			return true
		}
	}
	return round.recvs.to > round.recvs.from || s.open < len(s.steps)
}

// temporary returns memory like b that is free again after the open round.
func (s *schedule) temporary(b datatype.Buffer) datatype.Buffer {
	if s.temporariesUsed == len(s.temporaries) {
		s.temporaries = append(s.temporaries, datatype.Buffer{})
	}
	idle := &s.temporaries[s.temporariesUsed]
	s.temporariesUsed++
	if idle.Type != b.Type || idle.Count < b.Count {
		*idle = s.scratch.like(b)
	}
	return idle.Sub(0, b.Count)
}

func (s *schedule) copy(dst, src datatype.Buffer) {
	if dst != src {
		s.steps = append(s.steps, step{local: copyStep, dst: dst, left: src})
	}
}

func copyStep(_ *plan, s *step) error { return datatype.Copy(s.dst, s.left) }

func (s *schedule) reduce(dst, left, right datatype.Buffer) {
	if dst.Count > 0 {
		s.steps = append(s.steps, step{local: reduceStep, dst: dst, left: left, right: right})
	}
}

func reduceStep(p *plan, s *step) error {
	if err := p.op.CheckFit(s.left, s.right); err != nil {
		return err
	}
	p.kernel(s.dst.Base, s.left.Base, s.right.Base, s.dst.Count)
	return nil
}

// repeat adds the iterations of a loop. Each iteration begins and ends with a wait.
func (s *schedule) repeat(iterations int, t task, body func(s *schedule, t task, iteration int)) {
	s.wait()
	if iterations <= unrolled {
		for iteration := range iterations {
			body(s, t, iteration)
			s.wait()
		}
		return
	}
	s.later(iterations, t, body)
}

// later is repeat for iterations that must not be built before the earlier steps have run.
func (s *schedule) later(iterations int, t task, body func(s *schedule, t task, iteration int)) {
	s.wait()
	s.loops = append(s.loops, loop{body, t, iterations})
	s.steps = append(s.steps, step{loop: len(s.loops)})
}

// next does the local work up to the next round and returns that round's
// messages. At the end it reports false, and the schedule is ready to run again.
func (s *schedule) next() (recvs, sends []engine.Transfer, more bool) {
	for ; s.at < len(s.steps); s.at++ {
		switch step := &s.steps[s.at]; {
		case step.local != nil:
			if s.err == nil {
				s.err = step.local(s.plan, step)
			}
		case step.loop == 0:
			s.at++
			return s.recvs[step.recvs.from:step.recvs.to], s.sends[step.sends.from:step.sends.to], true
		case s.loops[step.loop-1].iterations > 0:
			if recvs, sends, more = s.nextInLoop(&s.loops[step.loop-1]); more {
				return recvs, sends, true
			}
		}
	}
	s.at = 0
	return nil, nil, false
}

func (s *schedule) nextInLoop(l *loop) (recvs, sends []engine.Transfer, more bool) {
	if s.inner == nil {
		s.inner = &schedule{plan: s.plan}
	}
	for {
		if s.iteration > 0 {
			if recvs, sends, more = s.inner.next(); more {
				return recvs, sends, true
			}
		}
		s.inner.reset()
		if s.iteration == l.iterations {
			s.iteration = 0
			return nil, nil, false
		}
		l.body(s.inner, l.task, s.iteration)
		s.iteration++
	}
}
