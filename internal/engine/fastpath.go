package engine

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Plain data is in one piece and already in wire form. Small messages of it are
// most of what programs send, and their cost is the number of instructions, so
// they have a fast path of their own. Whatever is unusual, an observer included,
// leaves the fast path before anything has changed and takes the slow path.

// An Envelope is what a message is matched by.
type Envelope = match.Key

// SendPlain does a whole standard send to another process if that needs no
// request, and otherwise does nothing. More says that other sends may follow soon.
func (r *Rank) SendPlain(data []byte, e Envelope, to placement.Endpoint, sig signature.Signature, more bool) (sent bool) {
	p := r.process
	if p.local(to) != nil {
		return false
	}
	p.lock()
	recent := &p.recent[to%recentPeers]
	if peer := recent.peer; recent.endpoint == to && peer != nil && !r.slowPath &&
		peer.credit >= cost(len(data)) && peer.takesEager(len(data)) {
		peer.credit -= cost(len(data))
		more = more && !p.config.PromptSends && p.batch(&peer.Conn)
		header := wire.EncodeEager(&p.header, e.Source, int32(to), e.Tag, e.Context, uint32(sig))
		if peer.unlocking != nil && !more && p.mu.othersMayWant() {
			peer.unlocking.SendUnlocking(header, data)
		} else {
			peer.link.Send(header, data, more)
		}
		sent = true
	}
	p.mu.Unlock()
	return sent
}

// RecvPlain is Recv. From is unused with AnySource.
func (r *Rank) RecvPlain(into []byte, e Envelope, sig signature.Signature, from placement.Endpoint, s *Scope) (Status, error) {
	p := r.process
	for yields := 0; ; yields++ {
		p.lock()
		a := &p.inline
		a.into, a.key, a.signature, a.exact, a.combiner, a.idle = into, e, sig, false, nil, false
		if r.recvInline(from) {
			status := a.status()
			p.unlock()
			return status, nil
		}
		if !a.idle || yields == QuickYieldsPerWait || !p.pace.yieldsQuickly() {
			return r.recvLocked(plainTransfer(into, e, sig, from, s))
		}
		p.unlock()
		p.YieldQuickly()
	}
}

func plainTransfer(into []byte, e Envelope, sig signature.Signature, from placement.Endpoint, s *Scope) *Transfer {
	return &Transfer{
		Buffer: datatype.BytesOf(into), Context: Context(e.Context), Peer: from, Source: int(e.Source), Tag: int(e.Tag), Signature: sig, Scope: s,
	}
}

// StartRecvPlain is StartRecv. Given no request, it returns a new one, which may
// be recycled if the buffer is short and the envelope has no wildcard.
func (r *Rank) StartRecvPlain(request *Request, into []byte, e Envelope, sig signature.Signature, from placement.Endpoint, s *Scope) (*Request, Generation) {
	p := r.process
	p.lock()
	recyclable := request == nil && len(into) <= MaxRecycledBytes && e.Source|e.Tag >= 0
	if request == nil {
		request = p.free.request()
	}
	op := p.free.operation()
	op.Buffer, op.Context, op.Peer, op.Source, op.Tag = datatype.BytesOf(into), Context(e.Context), from, int(e.Source), int(e.Tag)
	op.Mode, op.Combiner, op.rank, op.request, op.role, op.plain, op.recyclable = Standard, nil, r, request, receiving, true, false
	request.op, op.Scope, op.Signature = op, s, sig
	if r.slowPath || r.unexpected.Len() > 0 || len(into) > longReceive {
		op.stage = running
		r.post(op)
		p.unlock()
		return request, Pinned
	}
	op.entry.Key, op.stage = e, queued
	r.posted.Add(&op.entry)
	generation := Pinned
	if recyclable {
		generation = op.nextGeneration()
	}
	p.mu.Unlock()
	return request, generation
}

// An inlineRecv is a blocking receive that is in no queue: its goroutine polls with
// the lock held throughout, so it is the newest receive of its rank.
type inlineRecv struct {
	rank      *Rank // nil when there is none
	key       Envelope
	into      []byte
	combiner  Combiner
	signature signature.Signature
	exact     bool
	idle      bool // it has polled shared memory, and nothing came
	got       int  // bytes, once the key is that of the message
}

func (a *inlineRecv) status() Status {
	return Status{Source: int(a.key.Source), Tag: int(a.key.Tag), Bytes: a.got}
}

// take stores a message that matches, unless its length or signature may be an error.
func (a *inlineRecv) take(key Envelope, sent signature.Signature, data []byte) bool {
	if len(data) != len(a.into) && (a.exact || len(data) > len(a.into)) || !sent.Fits(a.signature) {
		return false
	}
	a.key, a.got = key, len(data)
	if a.combiner == nil {
		copy(a.into, data)
	} else if len(data) > 0 {
		a.combiner.Combine(data, 0)
	}
	return true
}

// set describes a receive, and reports whether it is plain.
func (a *inlineRecv) set(t *Transfer) (plain bool) {
	a.into, plain = t.Buffer.Bytes()
	a.key, a.signature, a.combiner, a.exact = t.key(), t.Signature, t.Combiner, t.Mode >= Exact
	return plain
}

// recvInline does the receive that the process's inline describes, with no
// request, if its message is here or comes soon. Otherwise it does nothing.
func (r *Rank) recvInline(from placement.Endpoint) bool {
	p := r.process
	a := &p.inline
	if r.slowPath {
		return false
	}
	if r.unexpected.Len() > 0 {
		if m := r.unexpected.Find(a.key); m != nil {
			if m.form > pooled || !a.take(m.entry.Key, m.signature, m.data) {
				return false
			}
			r.unexpected.Remove(&m.entry)
			p.release(m)
			return true
		}
	}
	if len(p.ranks) > 1 || p.poller != nil || p.asleep || len(p.config.Transports) == 0 {
		return false
	}
	reach := p.reachOfSource(int(a.key.Source), from)
	if reach != inMemory {
		if p.sleepers.first != nil || p.selected > 0 {
			return false
		}
		p.attend(reach)
	}
	a.rank, a.got, a.idle = r, -1, reach == inMemory
	for polls := min(p.pace.pollsPerYield+1, inlinePolls); polls > 0 && a.rank != nil && p.mu.wanted.Load() == 0; polls-- {
		if p.pollFor(reach) {
			a.idle = false
		}
	}
	a.rank = nil
	return a.got >= 0
}

// inlinePolls covers a round trip between distant cores. The slow path would add to it, as it writes the doorbell.
const inlinePolls = maxPollsPerYield

// Deliver is the fast path's last step.
func (from *peer) Deliver(header, body []byte) {
	p := from.process
	if len(header) != wire.EagerSize || from.lost != nil {
		from.deliverOther(header, body)
		return
	}
	source, dest, tag, context, bits, ok := wire.ParseEager((*[wire.EagerSize]byte)(header))
	to, key, sent := p.destination(dest), Envelope{Context: context, Source: source, Tag: tag}, signature.Signature(bits)
	if !ok || to == nil {
		from.deliverOther(header, body)
		return
	}
	var op *operation
	if p.eagerFrames++; to.slowPath {
		op = to.takePosted(key, len(body))
	} else if to.posted.Len() > 0 {
		op = to.posted.Take(key)
	}
	switch a := &p.inline; {
	case op != nil && op.plain && !to.slowPath && len(body) <= op.Buffer.Count && op.done == nil && sent.Fits(op.Signature):
		copy(unsafe.Slice((*byte)(op.Buffer.Base), len(body)), body)
		request := op.request
		request.op, request.errorStatus, request.bytes, request.source, request.tag = nil, nil, len(body), source-AnySource, tag-AnyTag
		if op.recyclable && len(body) == op.Buffer.Count {
			p.free.recycleRequest(request)
		}
		p.unmarkLong(op)
		for _, w := range op.watchers {
			p.notify(w, op)
		}
		p.free.recycleOperation(op)
	case op == nil && a.rank == to && a.key.Accepts(key) && a.take(key, sent, body):
		a.rank = nil
	default:
		if !to.deliverEager(op, key, sent, body, from, credited) {
			return
		}
	}
	from.returnCredit(len(body))
}
