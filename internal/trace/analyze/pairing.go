package analyze

import (
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// Messages with one envelope never overtake one another, so the nth that is sent
// is the nth that arrives, and the oldest in the queue is the next to be taken.

type envelope struct {
	context         uint64
	source, tag, to int32
}

// fifos holds messages by envelope, oldest first.
type fifos map[envelope][]int32

func (f fifos) push(key envelope, m int32) { f[key] = append(f[key], m) }

func (f fifos) peek(key envelope) int32 {
	if queue := f[key]; len(queue) > 0 {
		return queue[0]
	}
	return None
}

func (f fifos) drop(key envelope) {
	if queue := f[key]; len(queue) > 1 {
		f[key] = queue[1:]
	} else {
		delete(f, key)
	}
}

// A request is live from its activation until the program learns of its end.
type request struct {
	sideRef
	start         time.Duration
	rank, starter int32
	posted        bool
}

type sideRef struct {
	index int32 // of a message or a part; None until a receive matches
	kind  sideKind
}

type sideKind uint8

const (
	receiveSide sideKind = iota
	sendSide
	partSide
)

func (p *replay) side(ref sideRef) *Side {
	switch ref.kind {
	case partSide:
		return &p.Parts[ref.index].Side
	case sendSide:
		return &p.Messages[ref.index].Send
	}
	return &p.Messages[ref.index].Receive
}

func (p *replay) event(e *format.Record) {
	if e.Kind == format.RequestNotify {
		p.notify(e)
		return
	}
	r := p.rank(e.Rank)
	now := r.advance(e.Time)
	key := envelope{e.Context, int32(e.Source), int32(e.Tag), r.number}
	switch e.Kind {
	case format.RequestActivate:
		p.activate(r, e, key, now)
	case format.MessageArrived:
		p.arrival = p.pair(key, e, false)
		p.Messages[p.arrival].Arrived = now
	case format.MessageMatchPosted:
		if p.justArrivedAt(r) {
			p.bind(e.Request, p.arrival, r, now)
			p.arrival = None
		}
	case format.UnexpectedInsert:
		if p.justArrivedAt(r) {
			p.enqueue(r, key)
		}
	case format.PostedInsert:
		if q, live := p.requests[e.Request]; live {
			q.posted = true
			p.requests[e.Request] = q
		}
	case format.RequestMatchUnexpected:
		p.matching = e.Request
	case format.UnexpectedRemove:
		p.dequeue(r, e, key, now)
	case format.TransferBegin:
		if q, live := p.requests[e.Request]; live && q.kind == sendSide && q.index != None {
			p.Messages[q.index].Moved = now
		}
	case format.RequestComplete:
		p.complete(r, e, key, now)
	}
	p.step(r, e, now)
}

func (p *replay) step(r *rankState, e *format.Record, now time.Duration) {
	step, value := Step{now, int64(e.Kind)}, int64(max(e.Bytes, 0))
	if queue := step.Queue(); queue != None {
		if e.Kind == format.PostedInsert || e.Kind == format.UnexpectedInsert {
			r.depth[queue]++
		} else if r.depth[queue] > 0 {
			r.depth[queue]--
		}
		value = r.depth[queue]
	} else if !p.AllSteps {
		return
	}
	step.packed |= value << 8
	r.Steps = append(r.Steps, step)
}

func (p *replay) activate(r *rankState, e *format.Record, key envelope, now time.Duration) {
	q := request{sideRef{None, receiveSide}, now, r.number, r.starterOf(e), false}
	if e.Send {
		q.kind = sendSide
	}
	r.lastStarter = max(r.lastStarter, q.starter)
	if key.to = p.worldRank(e.Peer); e.Send && key.to != None {
		q.index = p.pair(key, e, true)
		m := &p.Messages[q.index]
		m.Internal, m.Synchronous = e.Internal || p.inLibrarysCall(r, q.starter), e.Synchronous
		m.Step = m.Internal && e.Context&collectiveContext != 0 && e.Tag&kindMask < firstSignal
		send := &m.Send
		send.Start, send.Rank, send.Starter = now, r.number, q.starter
		r.Sends = append(r.Sends, q.index)
	}
	p.requests[e.Request] = q
}

// The library's contexts for collectives have a bit. The low bits of a tag there are the
// operation, or from firstSignal on a signal between the two sides of a window's epoch.
const (
	collectiveContext     = 1
	kindMask, firstSignal = 31, 30
)

// inLibrarysCall tells the messages of a file from the program's where the recorder did not, as in format 1.
func (p *replay) inLibrarysCall(r *rankState, call int32) bool {
	return p.reader.Version == 1 && call != None && p.Sites[r.Calls[call].Site].Class == format.FileAccess
}

// searchedCalls bounds the open calls that are looked at.
const searchedCalls = 64

// starterOf returns the open call that starts a request. Among several
// goroutines it is the newest that names the same tag and destination.
func (r *rankState) starterOf(e *format.Record) int32 {
	if len(r.open) == 0 {
		return None
	}
	for i := len(r.open) - 1; i >= max(0, len(r.open)-searchedCalls); i-- {
		if c := &r.Calls[r.open[i]]; int(c.Tag) == e.Tag && (!e.Send || int(c.Peer) == e.Peer) {
			return r.open[i]
		}
	}
	return r.open[len(r.open)-1]
}

// pair returns the message of a send or an arrival, which is new unless its other side has been read.
func (p *replay) pair(key envelope, e *format.Record, send bool) int32 {
	bytes := int64(max(e.Bytes, 0))
	if i := p.unpaired.peek(key); i != None && (p.Messages[i].Send.Start == Never) == send {
		p.unpaired.drop(key)
		if p.fates[i].mismatched = p.Messages[i].Bytes != bytes; send {
			p.Messages[i].Bytes = bytes
		}
		return i
	}
	m := Message{Send: noSide, Receive: noSide, Moved: Never, Arrived: Never, Bytes: bytes, Tag: key.tag, Internal: e.Internal}
	m.Receive.Rank = key.to
	p.Messages, p.fates = append(p.Messages, m), append(p.fates, fate{envelope: key})
	p.unpaired.push(key, int32(len(p.Messages)-1))
	return int32(len(p.Messages) - 1)
}

// justArrivedAt reports whether the last message that came is r's, and still has no place.
func (p *replay) justArrivedAt(r *rankState) bool {
	return p.arrival != None && p.Messages[p.arrival].Receive.Rank == r.number
}

func (p *replay) enqueue(r *rankState, key envelope) {
	if m := &p.Messages[p.arrival]; !m.Internal {
		r.backlog++
		m.Depth, r.lastQueued = r.backlog, p.arrival
	}
	p.unexpected.push(key, p.arrival)
	p.arrival = None
}

func (p *replay) dequeue(r *rankState, e *format.Record, key envelope, now time.Duration) {
	if m := p.unexpected.peek(key); m != None {
		p.unexpected.drop(key)
		if p.Messages[m].Depth > 0 {
			r.backlog--
		}
		if p.bind(p.matching, m, r, now); p.matching == 0 {
			p.fates[m].unclaimed, p.fates[m].empty = true, e.Bytes == 0
			p.removed.push(key, m)
		}
	}
	p.matching = 0
}

// bind gives a message to the receive that has matched it. A matched probe has no request.
func (p *replay) bind(id uint64, m int32, r *rankState, now time.Duration) {
	receive := &p.Messages[m].Receive
	if q, live := p.requests[id]; live && q.kind == receiveSide && q.rank == r.number {
		q.index, receive.Start, receive.Starter = m, q.start, q.starter
		p.requests[id] = q
		return
	}
	receive.Start, receive.Complete, receive.Notice = now, now, now
	if n := len(r.open); n > 0 {
		receive.Starter, receive.Noticer = r.open[n-1], r.open[n-1]
	}
}

// claim follows the receive of a matched probe's message. Of those removed, the older ones may have been discarded.
func (p *replay) claim(key envelope) {
	if removed := p.removed[key]; len(removed) > 0 {
		p.fates[removed[len(removed)-1]].unclaimed, p.removed[key] = false, removed[:len(removed)-1]
	}
}

func (p *replay) complete(r *rankState, e *format.Record, key envelope, now time.Duration) {
	id := e.Request
	q, live := p.requests[id]
	if !live || q.rank != r.number {
		return
	}
	if q.index == None {
		if q.kind == receiveSide && !q.posted {
			p.claim(key)
		}
		return
	}
	if m := &p.Messages[q.index]; q.kind == sendSide {
		m.Cancelled = e.Bytes == 0 && m.Bytes > 0
	}
	side := p.side(q.sideRef)
	side.Complete = now
	if q.starter != None && r.Calls[q.starter].Unfinished && p.Sites[r.Calls[q.starter].Site].Class == format.Collective {
		side.Notice, side.Noticer = now, q.starter // a collective's steps are never returned to the program
		delete(p.requests, id)
	}
}

func (p *replay) notify(e *format.Record) {
	q, live := p.requests[e.Request]
	if !live {
		return
	}
	delete(p.requests, e.Request)
	r := p.rank(int(q.rank))
	now := r.advance(e.Time)
	p.step(r, e, now)
	if q.index == None {
		return
	}
	side := p.side(q.sideRef)
	side.Notice = now
	if q.starter != None && r.Calls[q.starter].Unfinished {
		side.Noticer = q.starter
	} else if len(r.open) > 0 {
		r.noticed = append(r.noticed, q.sideRef)
	}
}
