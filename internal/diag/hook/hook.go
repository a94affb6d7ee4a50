// Package hook shows tools the calls that a program makes. A binding announces a
// communicating call like this, which costs one branch while no tool is attached:
//
//	if rank.Watched() {
//		defer hook.Enter(&hook.Call{...}).Leave()
//	}
package hook

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Kind sorts calls by what they do, whether they block or not.
type Kind uint8

// The kinds. The zero Kind is that of a call which tools do not see.
const (
	Send        Kind = iota + 1
	Receive          // with no Comm in C's Mrecv
	Exchange         // Sendrecv: described by its send, and by From and FromTag
	Probe            // matched or not
	Start            // of persistent requests
	Completion       // the Wait and Test families, and Cancel
	Collective       // its Init form too
	Constructor      // of a communicator
	OneSided         // any call on a window
	File             // any call on a file
)

// None stands for a peer or tag that a call does not have. It is MPI_UNDEFINED.
const None = -32766

// A Call is one call of the program, with its arguments as given: they may be bad.
type Call struct {
	Name string // as the program spells it: "Send" or "MPI_Send"
	Kind Kind
	PC   source.PC // in the program; Enter finds it if the binding leaves it zero
	Rank *engine.Rank
	Comm *comm.Comm // nil if the call names none

	Peer, Tag     int // Peer is a rank of Comm, a wildcard or ProcNull; in a collective, the root
	From, FromTag int // of an Exchange

	// Buffer is what is sent, or else the room for what is received. In a collective
	// it is the caller's own block, and empty if that has no single count.
	Buffer datatype.Buffer
	Op     *reduce.Op

	tools []Tool
	marks []uint64
}

// Bytes returns the size of the call's buffer.
func (c *Call) Bytes() int { return c.Buffer.Size() }

// A Tool sees the calls of all ranks of a process, on the goroutines that make
// them and with no lock held. It may use the engine, and must not keep the Call.
// Calls nest only where MPI runs a function of the program.
type Tool interface {
	// Enter returns any number, which Leave gets back.
	Enter(c *Call) (mark uint64)
	Leave(c *Call, mark uint64)
}

// A toolList holds the tools of a process.
type toolList struct {
	mu    sync.Mutex
	tools atomic.Pointer[[]Tool]
}

func toolsOf(p *engine.Process) *toolList {
	if p.Hooks.Load() == nil {
		p.Hooks.CompareAndSwap(nil, new(toolList))
	}
	return p.Hooks.Load().(*toolList)
}

func (b *toolList) list() []Tool {
	if tools := b.tools.Load(); tools != nil {
		return *tools
	}
	return nil
}

// Attach shows t every call that begins from now on. Tools enter in the order
// they attached, and leave in the opposite one.
func Attach(p *engine.Process, t Tool) {
	b := toolsOf(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tools.Store(new(append(slices.Clone(b.list()), t)))
	p.Watch()
}

// spare makes a Call and the marks of its first tools in one allocation.
var spare = sync.Pool{New: func() any {
	both := new(struct {
		Call
		room [2]uint64
	})
	both.marks = both.room[:0]
	return &both.Call
}}

// Enter announces a call. It returns a copy to call Leave on, or nil if no tool is attached.
func Enter(call *Call) *Call {
	tools := toolsOf(call.Rank.Process()).list()
	if len(tools) == 0 {
		return nil
	}
	c := spare.Get().(*Call)
	marks := c.marks[:0]
	*c = *call
	if c.PC == 0 {
		c.PC = source.Caller()
	}
	for _, t := range tools {
		marks = append(marks, t.Enter(c))
	}
	c.tools, c.marks = tools, marks
	return c
}

// Leave announces the end of a call. It does nothing on nil.
func (c *Call) Leave() {
	if c == nil {
		return
	}
	for i, t := range slices.Backward(c.tools) {
		t.Leave(c, c.marks[i])
	}
	*c = Call{marks: c.marks}
	spare.Put(c)
}
