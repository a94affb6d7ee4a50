package rma

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// remote is an origin's state for a target that takes commands. Commands are served
// in turn, so small writes need no answer of their own: one confirms all before it.
type remote struct {
	description
	described bool
	layout    *datatype.Type // that the target holds for this origin
	head      []byte         // staging
	portable  []byte

	pending     []awaited // since the last flush
	unconfirmed bool      // a command without an answer has gone since the last confirmation
	failure     error     // the first, for the next flush to report
	load, paced int       // see pace
}

type awaited struct {
	request *engine.Request
	watched bool // its error goes to a caller who waits for it
}

const (
	// streamFrom is the size from which a put is not copied but streamed, if its link would.
	streamFrom = 8 << 10
	// batchLoad bounds the bytes that commands take up in queues, at twice this for each target.
	batchLoad   = 256 << 10
	commandLoad = 128
)

func (w *Window) callTo(t *target, head []byte) engine.ActiveMessage {
	return engine.ActiveMessage{Handler: w.context, To: t.endpoint, Source: w.comm.Rank(), Head: head, Scope: w.comm.Scope(), What: accessWait}
}

const accessWait = "the end of a one-sided access"

// The methods below expect the target's mutex held, unless they take it.

// offsetOf checks a place against the target's bounds, where those are fixed.
func (w *Window) offsetOf(t *target, p *Place) (int64, error) {
	r := t.remote
	if w.flavor == Dynamic {
		return 0, nil
	}
	if !r.described {
		if err := w.describe(t); err != nil {
			return 0, err
		}
	}
	return r.offsetOf(p)
}

func (w *Window) describe(t *target) error {
	r := t.remote
	r.bounds = bounds{int64(w.own.size), int64(w.own.unit)}
	if !w.uniform || w.offersAccess {
		answer, call := make([]byte, maxDescription), w.callTo(t, (&command{opcode: opDescribe}).append(nil))
		call.Result = datatype.BytesOf(answer)
		status, err := w.process().Wait(w.engine.RequestAM(&call))
		if err != nil {
			return err
		}
		if err := r.parse(answer[:status.Bytes]); err != nil {
			return err
		}
	}
	if r.key != nil && !w.process().CanAccess(t.endpoint) {
		r.key = nil
	}
	if unit := int64(w.own.unit); w.element != nil && r.unit != unit { // the same elements, laid out as here
		r.bounds, r.key = bounds{r.size / r.unit * unit, unit}, nil
	}
	r.described = true
	return nil
}

// commandFor returns the call that carries a command on a place.
func (w *Window) commandFor(t *target, o command, p *Place) engine.ActiveMessage {
	r := t.remote
	o.accessRight, o.disp, o.count = t.accessRight.Load(), p.Disp, p.Count
	if r.layout != p.Type {
		r.layout, r.portable = p.Type, p.Type.AppendPortable(r.portable[:0], w.element)
		o.layout = r.portable
	}
	r.head = o.append(r.head[:0])
	return w.callTo(t, r.head)
}

func (w *Window) tell(t *target, call *engine.ActiveMessage) error {
	t.remote.unconfirmed = true
	err := w.engine.SendAM(call, true)
	w.pace(t, call.Data.Size())
	return err
}

// track notes a request for the next flush.
func (w *Window) track(t *target, request *engine.Request, watched bool, load int) *engine.Request {
	t.remote.pending = append(t.remote.pending, awaited{request, watched})
	w.pace(t, load)
	return request
}

// pace keeps an origin from running far ahead of a target: it ends each batch of
// commands by waiting for the one before.
func (w *Window) pace(t *target, load int) {
	r := t.remote
	if r.load += load + commandLoad; r.load >= batchLoad {
		w.confirm(t)
		w.reap(r, r.paced)
		r.load, r.paced = 0, len(r.pending)
	}
}

// confirm asks for an answer that follows all commands so far, if any had none.
func (w *Window) confirm(t *target) {
	if t.remote.unconfirmed {
		w.askConfirmation(t, opConfirm)
	}
}

func (w *Window) askConfirmation(t *target, v opcode) {
	r := t.remote
	r.head = (&command{opcode: v}).append(r.head[:0])
	call := w.callTo(t, r.head)
	r.pending, r.unconfirmed = append(r.pending, awaited{request: w.engine.RequestAM(&call)}), false
}

// reap waits for the first n pending requests.
func (w *Window) reap(r *remote, n int) {
	if n == 0 {
		return
	}
	w.process().WaitAll(n, func(i int) *engine.Request { return r.pending[i].request })
	for _, a := range r.pending[:n] {
		if _, err := a.request.Result(); r.failure == nil && !a.watched {
			r.failure = err
		}
	}
	r.pending, r.paced = slices.Delete(r.pending, 0, n), 0
}

// dropRemote gives a lock back, after the accesses that later commands could overtake.
func (w *Window) dropRemote(t *target) error {
	r := t.remote
	if w.reap(r, len(r.pending)); r.unconfirmed {
		w.askConfirmation(t, opUnlock)
		return nil
	}
	call := w.callTo(t, (&command{opcode: opUnlock}).append(r.head[:0]))
	return w.engine.SendAM(&call, false)
}

// await is a local flush of any target.
func (w *Window) await(t *target) error {
	if t.remote == nil {
		return nil
	}
	return w.flushTarget(t, true)
}

// flushTarget takes a remote target's mutex, completes its accesses and returns their first error.
func (w *Window) flushTarget(t *target, local bool) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.remote
	if !local {
		w.confirm(t)
	}
	if w.reap(r, len(r.pending)); !r.unconfirmed {
		r.load = 0
	}
	err, r.failure = r.failure, nil
	return err
}

// flushTargets flushes several at once.
func (w *Window) flushTargets(targets []*target) (err error) {
	for _, t := range targets {
		if t.remote != nil {
			t.mu.Lock()
			w.confirm(t)
			t.mu.Unlock()
		}
	}
	for _, t := range targets {
		err = cmp.Or(err, w.await(t))
	}
	return err
}

// moveRemote is Put, or else Get, on a remote target.
func (w *Window) moveRemote(t *target, write bool, local datatype.Buffer, p *Place, watched bool) (*engine.Request, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	offset, err := w.offsetOf(t, p)
	if err != nil {
		return nil, err
	}
	size := min(local.Size(), p.shape().Size())
	if memory, ok := local.Bytes(); ok && t.remote.key != nil && p.shape().IsWireForm() {
		low, _ := p.shape().Span()
		return w.track(t, w.engine.Access(&engine.Access{
			To: t.endpoint, Key: t.remote.key, Offset: offset + int64(low), Local: memory[:size], Write: write, What: accessWait,
		}), watched, 0), nil
	}
	if !write {
		call := w.commandFor(t, command{opcode: opGet}, p)
		call.Result = local
		return w.track(t, w.engine.RequestAM(&call), watched, min(size, streamFrom)), nil
	}
	call := w.commandFor(t, command{opcode: opPut}, p)
	if call.Data, call.Bulk = local, true; size < streamFrom {
		return nil, w.tell(t, &call)
	}
	return w.track(t, w.engine.RequestAM(&call), watched, streamFrom), nil
}

// accumulateRemote sends an accumulation in pieces, which keeps it in order with others.
func (w *Window) accumulateRemote(t *target, a *accumulation, p *Place, watched bool) (last *engine.Request, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := w.offsetOf(t, p); err != nil {
		return nil, err
	}
	var stage *stage
	if !a.inPlace() {
		stage = borrowStage(a.operator.operands() * min(a.size, a.pieceSize()))
		defer stage.giveBack()
	}
	for offset := 0; offset < a.size && err == nil; offset += a.pieceSize() {
		size := min(a.pieceSize(), a.size-offset)
		call := w.commandFor(t, command{opcode: opAccumulate, operator: a.operator, offset: offset, size: size}, p)
		if call.Data = datatype.BytesOf(a.operand(stage, offset, size)); a.fetch {
			call.Result, call.Skip = a.result, offset
			last = w.track(t, w.engine.RequestAM(&call), watched && offset+size == a.size, size)
		} else {
			err = w.tell(t, &call)
		}
	}
	return last, err
}
