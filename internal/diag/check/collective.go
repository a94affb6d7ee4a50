package check

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/engine"
)

// Ranks that must agree on a collective each make a statement, and one passes
// its own to the other's process in an out-of-band message. Nobody waits, so the check serves
// every form of collective, and changes no program's course.

// A Collective is one call on a communicator.
type Collective struct {
	Context  engine.Context
	Sequence uint64 // from 1, and 0 in an excuse
}

// A Statement is a rank's view of a collective. Fields that are not compared stay zero.
type Statement struct {
	Side
	Kind    string
	Root    int
	Op      string
	Content Content
	Counts  uint64 // a hash of the sizes of all blocks

	Assertions string `json:",omitempty"` // of a window's fence

	// Troubled says that the rank has heard of a death or a revocation, after which ranks may differ.
	Troubled bool
}

// A pairing says which two statements must agree.
type pairing struct {
	Collective
	From, To placement.Endpoint
	Block    bool // it is about the data that From sends To, not about the call
}

type message struct {
	Pairing   pairing
	Statement Statement
}

type waiting struct {
	Statement
	told bool // it is From's
}

// Caller returns the side of the calling goroutine, on the communicator of a scope that may be nil.
func Caller(r *engine.Rank, scope *engine.Scope) Side { return sideOf(r, *source.CurrentCall(), scope) }

// Tell passes a statement to a rank, which must Expect one like it. With block
// set, it is about the data that goes to that rank.
func (c *Checker) Tell(call Collective, from, to placement.Endpoint, block bool, s Statement) {
	if from.Job() != to.Job() { // the other job may not be checked
		return
	}
	at := pairing{call, from, to, block}
	s.Troubled = c.process.Troubled()
	if process := c.process.Map().ProcessOf(to.Rank()); process != c.process.Self() {
		c.process.SendOOB(process, engine.CheckTopic, encode(message{at, s}))
	} else {
		c.match(at, waiting{s, true})
	}
}

// Excuse tells a rank that a communicator's ranks may have stopped at different calls. The sequence number is 0.
func (c *Checker) Excuse(call Collective, from, to placement.Endpoint) {
	c.Tell(call, from, to, false, Statement{})
}

// Expect is the other side of Tell.
func (c *Checker) Expect(call Collective, from, to placement.Endpoint, block bool, s Statement) {
	if from.Job() == to.Job() {
		s.Troubled = c.process.Troubled()
		c.match(pairing{call, from, to, block}, waiting{s, false})
	}
}

func (c *Checker) read(_ placement.Process, encoded []byte) {
	var n message
	if json.Unmarshal(encoded, &n) == nil {
		c.match(n.Pairing, waiting{n.Statement, true})
	}
}

// match compares two statements once both are here.
func (c *Checker) match(at pairing, s waiting) {
	c.mu.Lock()
	other, met := c.statements[at]
	switch {
	case at.Sequence == 0:
		c.excused[at.Context] = true
	case met:
		delete(c.statements, at)
	default:
		c.statements[at] = s
	}
	c.mu.Unlock()
	if !met || s.Troubled || other.Troubled {
		return
	}
	one, two := s.Statement, other.Statement
	if one.Rank > two.Rank { // whichever came first, so that a finding is not repeated the other way round
		one, two = two, one
	}
	c.compare(at, one, two)
}

func (c *Checker) compare(at pairing, a, b Statement) {
	disagree := func(what, aDoes, bDoes string) { c.found("ranks disagree on "+what, a.Side, aDoes, b.Side, bDoes) }
	switch {
	case a.Kind != b.Kind && at.Block: // which the statements about the call show
	case a.Kind != b.Kind:
		disagree("which collective comes next", fmt.Sprintf("has %s as collective %d of the communicator", a.Kind, at.Sequence), "has "+b.Kind)
	case a.Assertions != b.Assertions:
		disagree("the assertions of a fence", "asserts "+a.Assertions, "asserts "+b.Assertions)
	case a.Root != b.Root:
		disagree("the root of a collective", fmt.Sprint("names root ", a.Root), fmt.Sprint("names root ", b.Root))
	case a.Op != b.Op:
		disagree("the operator of a collective", "names "+a.Op, "names "+b.Op)
	case a.Content.Bytes != b.Content.Bytes:
		disagree("the size of a collective", "has "+a.Content.String(), "has "+b.Content.String())
	case a.Content.clashes(b.Content):
		disagree("the types of a collective", "has "+a.Content.String(), "has "+b.Content.String())
	case a.Counts != b.Counts:
		disagree("the size of a collective", "has one list of counts", "has another")
	}
}

// reportUnanswered leaves out the statements that await a message, which may still be on its way.
// After a death or a revocation, ranks leave a communicator at different calls.
func (c *Checker) reportUnanswered() {
	if c.process.Troubled() {
		return
	}
	c.mu.Lock()
	left := c.statements
	maps.DeleteFunc(left, func(at pairing, _ waiting) bool { return c.excused[at.Context] })
	c.statements = map[pairing]waiting{}
	c.mu.Unlock()
	for at, s := range left {
		if i := int(at.To - c.process.Rank(0).Endpoint()); s.told && !at.Block && uint(i) < uint(c.process.Ranks()) && !c.process.Exempt(at.Context) {
			c.found("only some ranks make a collective call", s.Side, fmt.Sprintf("has %s as collective %d of the communicator", s.Kind, at.Sequence),
				c.finalizer(c.process.Rank(i)), "finalizes without it")
		}
	}
}
