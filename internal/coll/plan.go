package coll

import (
	"cmp"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/engine"
)

// A plan is a call with its schedule, and the executor of that schedule.
type plan struct {
	member                 *Member
	contexts               [2]engine.Context
	kind                   Kind
	inPlace                bool
	root                   int
	op                     *reduce.Op
	neighbors              *Neighbors
	bounded, scope         *engine.Scope // the call's, if any, and that or the member's
	sendBlocks, recvBlocks keptBlocks

	staged    signature.Signature // of messages whose buffer is bytes
	kernel    reduce.Kernel
	fusable   bool
	subgroups []subgroup
	divided   Blocks // the input of a reduce-scatter
	table     []int  // of a blockArray
	main      schedule
	built     bool          // main is the call's schedule
	light     bool          // and may stay so while the plan is idle
	blocking  bool          // it serves only the calls that hold the member
	area      *area.Area    // nil unless steps may use it
	exchange  *hostExchange // nil until a step there has needed one

	tag        int
	err        error
	background *background
}

// background is the state of a run that no caller waits in.
type background struct {
	exchange   engine.Exchange
	request    *engine.Request
	persistent bool
	active     atomic.Bool
}

func newPlan(m *Member) *plan {
	p := new(plan)
	p.main.plan = p
	p.assign(m)
	return p
}

func (p *plan) assign(m *Member) {
	m.findsHierarchy.Do(m.findHierarchy)
	p.member, p.contexts, p.built = m, m.contexts, false
}

// side returns the local or the remote group, and the context for messages to it.
func (p *plan) side(remote bool) (*group.Group, engine.Context) {
	if remote {
		return p.member.remote, p.contexts[1]
	}
	return p.member.local, p.contexts[0]
}

// matches reports whether the plan was built for the same call.
func (p *plan) matches(c *Call) bool {
	return p.built && p.kind == c.Kind && p.sendBlocks.Buffer == c.Send.Buffer && p.recvBlocks.Buffer == c.Recv.Buffer &&
		p.root == c.Root && p.op == c.Op && p.inPlace == c.InPlace && p.bounded == c.Bounded && p.sendBlocks.dividedLike(&c.Send) && p.recvBlocks.dividedLike(&c.Recv)
}

// prepare makes c the plan's call.
func (p *plan) prepare(c *Call) error {
	if p.matches(c) {
		return nil
	}
	p.built = false
	p.kind, p.inPlace, p.root, p.op, p.neighbors = c.Kind, c.InPlace, c.Root, c.Op, c.Neighbors
	p.bounded, p.scope = c.Bounded, cmp.Or(c.Bounded, p.member.scope)
	if c.Bounded != nil {
		p.member.rank.ExemptAfter(c.Bounded.Until, p.Contexts())
	}
	p.sendBlocks.keep(&c.Send)
	p.recvBlocks.keep(&c.Recv)
	p.subgroups, p.kernel, p.fusable, p.staged = p.member.subgroups, nil, false, p.member.signatureOf(c)
	operands := c.Send.Buffer
	if absent(operands) {
		operands = c.Recv.Buffer
	}
	if c.Op != nil && !absent(operands) {
		kernel, err := c.Op.Kernel(operands.Type)
		if err != nil {
			return err
		}
		p.kernel, p.fusable = kernel, fusable(c.Op, operands.Type)
		if !c.Op.Commutative() && p.member.layout.order != nil {
			p.subgroups = []subgroup{p.member.everyone}
		}
	}
	p.build()
	return nil
}

// Contexts returns those of the plan's messages, and those of its statements.
func (p *plan) Contexts() [4]engine.Context {
	return [...]engine.Context{p.contexts[0], p.contexts[1], p.member.contexts[0], p.member.contexts[1]}
}

func (p *plan) build() {
	if p.area = nil; p.blocking && p.member.agreed {
		p.area = p.member.area
	}
	p.main.reset()
	p.main.build()
	p.built = true
	// Where the buffers' sizes are those of one block, a loop is a sign of many.
	p.light = (len(p.main.loops) == 0 || p.kind.TakesShortBlocks()) && !p.main.scratch.large && p.sendBlocks.small() && p.recvBlocks.small()
}

// trim follows a run. A plan that stays built keeps the caller's buffers alive,
// so only those of small calls do.
func (p *plan) trim() {
	if p.light && p.err == nil {
		return
	}
	p.built, p.op, p.kernel = false, nil, nil
	p.sendBlocks.Blocks, p.recvBlocks.Blocks, p.divided = Blocks{}, Blocks{}, Blocks{}
	p.main.forget()
	if x := p.exchange; x != nil {
		*x = hostExchange{Exchange: area.Exchange{Pairs: x.Pairs}}
	}
}

// next returns the messages of the next round, given the outcome of the last.
//
// A rank that has met an error still goes through its rounds, so that nobody
// waits for it for ever. It sends messages of a wrong length, so that those who
// depend on it fail as well, and do not return a wrong result.
func (p *plan) next(outcome error) (recvs, sends []engine.Transfer, more bool) {
	if outcome != nil && p.err == nil {
		p.err = outcome
	}
	recvs, sends, more = p.main.next()
	if p.bounded != nil || p.err != nil {
		if cause := p.reasonToAbandon(more); cause != nil {
			p.abandon(cause, recvs, sends, more)
			return nil, nil, false
		}
		// All will hear of a death or a revocation. To leave would fail some sooner, and with another error.
		if p.err != nil && p.area != nil && p.member.rank.Process().Broken(p.scope) == nil {
			p.area.Leave()
		}
	}
	for i := range recvs {
		recvs[i].Tag = p.tag
	}
	for i := range sends {
		sends[i].Tag = p.tag
		if p.err != nil {
			sends[i].Buffer, p.built = poison(sends[i].Buffer), false
		}
	}
	return recvs, sends, more
}

func poison(b datatype.Buffer) datatype.Buffer {
	if b.Size() == 0 {
		return datatype.BytesOf([]byte{0})
	}
	return nothing
}

// run executes the schedule in the calling goroutine. It starts out as failed if outcome says so.
func (p *plan) run(outcome error) error {
	for p.err = nil; ; {
		recvs, sends, more := p.next(outcome)
		if !more {
			return p.err
		}
		outcome = p.member.rank.Exchange(recvs, sends)
	}
}

// start executes the schedule in the background, and completes the request.
func (p *plan) start(request *engine.Request) {
	if p.background == nil {
		p.background = new(background)
	}
	p.err, p.background.request = nil, request
	p.member.rank.BeginExchanges(request, p.kind.String(), &p.background.exchange)
	p.Continue(p.member.Interrupted())
}

// Continue starts the next round of a background run.
func (p *plan) Continue(outcome error) {
	rank, state := p.member.rank, p.background
	if recvs, sends, more := p.next(outcome); more {
		rank.StartExchange(&state.exchange, recvs, sends, p)
		return
	}
	request, err := state.request, p.err
	state.request = nil
	if state.persistent {
		state.active.Store(false)
	} else {
		p.member.release(p)
	}
	rank.Complete(request, engine.Status{}, err)
}

// Persistent is a collective that is planned once and started many times.
type Persistent struct{ plan *plan }

// Start begins one run, which completes the request. Ranks may start their
// persistent collectives in different orders.
func (c *Persistent) Start(request *engine.Request) error {
	p := c.plan
	if p.background.active.Swap(true) {
		return fault.New(fault.Request, "this persistent %v is still active; wait for it before starting it again", p.kind)
	}
	if !p.built {
		p.build()
	}
	p.start(request)
	return nil
}

// MayRunHere makes a plan an engine.Confined: its rounds run where its operator may.
func (p *plan) MayRunHere() bool { return p.op.MayRunHere() }
