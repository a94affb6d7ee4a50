package check

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"regexp"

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

// A receipt is an operation in flight.
type receipt struct {
	checker  *Checker
	rank     *engine.Rank
	call     source.Call
	kind     engine.AuditKind
	transfer engine.Transfer
	checksum uint64 // of a send's buffer
}

// Begin is part of engine.Auditor, as are Finalizing and Unreceived.
func (c *Checker) Begin(r *engine.Rank, t *engine.Transfer, kind engine.AuditKind) engine.Receipt {
	call, followed := *source.CurrentCall(), pointToPoint
	if kind == engine.AuditOther {
		followed = nonBlocking
	}
	if !followed.MatchString(call.Name) {
		return nil
	}
	made := &receipt{checker: c, rank: r, call: call, kind: kind, transfer: *t}
	if kind == engine.AuditSend {
		made.checksum = checksum(t.Buffer)
	}
	return made
}

var seed = maphash.MakeSeed()

func checksum(b datatype.Buffer) uint64 {
	if memory, ok := b.Bytes(); ok {
		return maphash.Bytes(seed, memory)
	}
	var sum maphash.Hash
	sum.SetSeed(seed)
	piece := make([]byte, min(b.Size(), 64<<10))
	for offset := 0; offset < b.Size(); offset += len(piece) {
		piece = piece[:min(len(piece), b.Size()-offset)]
		b.Pack(piece, offset)
		_, _ = sum.Write(piece) // it never fails
	}
	return sum.Sum64()
}

func (r *receipt) side() Side { return sideOf(r.rank, r.call, r.transfer.Scope) }

func (r *receipt) Stamp() []byte { return encode(stamp{r.side(), ContentOf(r.transfer.Buffer)}) }

func (r *receipt) Holds() bool { return !r.checker.relaxed[r.call] }

// Released spares the program the same wait again.
func (r *receipt) Released() { r.checker.relaxed[r.call] = true }

func (r *receipt) Matched(encoded []byte) {
	var sent stamp
	if room := ContentOf(r.transfer.Buffer); json.Unmarshal(encoded, &sent) == nil && sent.clashes(room) {
		r.checker.found("the types of a send and its receive differ", sent.Side, "sends "+sent.Content.String(), r.side(), "expects "+room.String())
	}
}

func (r *receipt) Noticed() {
	if r.kind == engine.AuditSend && checksum(r.transfer.Buffer) != r.checksum {
		r.checker.found("a send's buffer was changed in flight", r.side(), r.action(), Caller(r.rank, r.transfer.Scope), "ends the send, and finds other data")
	}
}

func (r *receipt) Left() {
	r.checker.found("a request is left at the end", r.side(), r.action(), r.checker.finalizer(r.rank), "finalizes, and has not waited for it")
}

func (r *receipt) action() string {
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
