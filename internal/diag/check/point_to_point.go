package check

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"regexp"
	"time"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// Other calls use the engine too, in ways that are the library's business.
var (
	pointToPoint = regexp.MustCompile(`(?i)send|recv|^(MPI_)?Start(all)?$`)
	nonBlocking  = regexp.MustCompile(`^(MPI_)?(I|Start)`)
)

// A stamp goes with a message.
type stamp struct {
	Side
	Content
}

// An operation is one that the checker follows.
type operation struct {
	checker  *Checker
	rank     *engine.Rank
	call     source.Call
	kind     engine.AuditKind
	transfer engine.Transfer
	began    time.Duration
	checksum uint32 // of a send's buffer
}

const requestLeft, notWaitedFor = "a request is left at the end", "finalizes, and has not waited for it"

// Handed follows a request that the program must wait for, even if the engine has not begun it. It does nothing on nil.
func (c *Checker) Handed(r *engine.Rank, request *engine.Request) {
	if c == nil {
		return
	}
	c.process.Exclusively(func() {
		if c.open[request] == nil {
			c.open[request] = &operation{checker: c, rank: r, call: *source.CurrentCall(), kind: engine.AuditOther}
		}
	})
}

// Begin is part of engine.Auditor, as are the methods of Checker below.
func (c *Checker) Begin(r *engine.Rank, request *engine.Request, t *engine.Transfer, kind engine.AuditKind) engine.Audited {
	call, followed := *source.CurrentCall(), pointToPoint
	if kind == engine.AuditOther {
		followed = nonBlocking
	}
	if !followed.MatchString(call.Name) {
		return nil
	}
	made := &operation{checker: c, rank: r, call: call, kind: kind, transfer: *t, began: c.process.Now()}
	if kind == engine.AuditSend {
		made.checksum = checksum(t.Buffer)
	}
	c.open[request] = made
	return made
}

// checksum is the same in every process.
func checksum(b datatype.Buffer) (sum uint32) {
	table := crc32.MakeTable(crc32.Castagnoli)
	if memory, ok := b.Bytes(); ok {
		return crc32.Checksum(memory, table)
	}
	piece := make([]byte, min(b.Size(), 64<<10))
	for offset := 0; offset < b.Size(); offset += len(piece) {
		piece = piece[:min(len(piece), b.Size()-offset)]
		b.Pack(piece, offset)
		sum = crc32.Update(sum, table, piece)
	}
	return sum
}

func (r *operation) side() Side { return sideOf(r.rank, r.call, r.transfer.Scope) }

func (r *operation) Stamp() []byte { return encode(stamp{r.side(), ContentOf(r.transfer.Buffer)}) }

func (r *operation) Holds() bool { return !r.checker.relaxed[r.call] }

// Released spares the program the same wait again.
func (r *operation) Released() { r.checker.relaxed[r.call] = true }

func (r *operation) Matched(encoded []byte) {
	var sent stamp
	if room := ContentOf(r.transfer.Buffer); json.Unmarshal(encoded, &sent) == nil && sent.clashes(room) {
		r.checker.found("the types of a send and its receive differ", sent.Side, "sends "+sent.Content.String(), r.side(), "expects "+room.String())
	}
}

// Noticed compares the buffer of a send or an access with what it held at the start.
func (c *Checker) Noticed(request *engine.Request) {
	c.loans[request].end(true)
	r := c.open[request]
	if c.Forget(request); r != nil && r.kind == engine.AuditSend && checksum(r.transfer.Buffer) != r.checksum {
		c.found("a send's buffer was changed in flight", r.side(), r.action(), Caller(r.rank, r.transfer.Scope), "ends the send, and finds other data")
	}
}

// Forget stops following a request.
func (c *Checker) Forget(request *engine.Request) {
	c.loans[request].end(false)
	delete(c.loans, request)
	delete(c.open, request)
}

// Closing reports the requests that nobody has waited for, and what else is left.
func (c *Checker) Closing() {
	for _, r := range c.open {
		c.found(requestLeft, r.side(), r.action(), c.finalizer(r.rank), notWaitedFor)
	}
	c.reportDebts()
}

func (r *operation) action() string {
	t := &r.transfer
	peer, tag := fmt.Sprint("rank ", t.Peer.Rank()), fmt.Sprint("tag ", t.Tag)
	if label, rank := t.Scope.Locate(t.Peer); label != "" {
		peer = fmt.Sprintf("rank %d there (world rank %d)", rank, t.Peer.Rank())
	}
	if t.Source == engine.AnySource {
		peer = "any rank"
	}
	if t.Tag == engine.AnyTag {
		tag = "any tag"
	}
	switch r.kind {
	case engine.AuditSend:
		return "starts a send to " + peer + " with " + tag
	case engine.AuditReceive:
		return "starts a receive from " + peer + " with " + tag
	}
	return "starts it"
}

// Finalizing notes where.
func (c *Checker) Finalizing(r *engine.Rank) { c.finalizers[r] = *source.CurrentCall() }

func (c *Checker) finalizer(r *engine.Rank) Side {
	if call := c.finalizers[r]; call.Name == "Finalize" || call.Name == "MPI_Finalize" {
		return sideOf(r, call, nil)
	}
	return sideOf(r, source.Call{}, nil)
}

// Unreceived reports the message.
func (c *Checker) Unreceived(r *engine.Rank, tag int, encoded []byte) {
	var sent stamp
	if json.Unmarshal(encoded, &sent) == nil {
		c.found("a message is never received", sent.Side, fmt.Sprintf("sends %s with tag %d", sent.Content, tag), c.finalizer(r), "finalizes without it")
	}
}
