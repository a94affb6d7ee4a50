package mpit

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/peruse"
	"github.com/navette-mpi/navette/internal/engine"
)

// The events of MPI_T are those of PERUSE. They are queued with their times, and
// raised as a communicating call returns, on the program's thread and with no
// lock held. So their callbacks need no more than MPI_T_CB_REQUIRE_NONE.

// maxQueuedEvents bounds the queue. Later events are counted as dropped.
const maxQueuedEvents = 1 << 16

// eventData is what MPI_T_event_copy gives.
type eventData struct {
	request         uint64
	bytes           int64
	peer, tag, send int32
}

var (
	eventElements = enumeration{"peruse_elements", []string{"request", "bytes", "peer", "tag", "send"}}
	eventTypes    = []abi.Handle{abi.MPI_UNSIGNED_LONG_LONG, abi.MPI_COUNT, abi.MPI_INT, abi.MPI_INT, abi.MPI_INT}
	eventOffsets  = []int64{0, 8, 16, 20, 24, 28} // and the end
)

func (d *eventData) memory() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(d)), eventOffsets[len(eventTypes)])
}

// safeties are the levels for which a callback may be registered, the weakest first.
var safeties = [...]Word{
	abi.MPI_T_CB_REQUIRE_NONE, abi.MPI_T_CB_REQUIRE_MPI_RESTRICTED, abi.MPI_T_CB_REQUIRE_THREAD_SAFE, abi.MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
}

type eventCallback struct {
	function Word
	data     cmem.Address
}

type registration struct {
	number    Word
	kind      engine.EventKind
	comm      *bind.Comm
	callbacks [len(safeties)]eventCallback
	onDropped Word
	dropped   int
}

// callback returns the one that has promised least, or the zero value.
func (r *registration) callback() eventCallback {
	for _, c := range r.callbacks {
		if c.function != 0 {
			return c
		}
	}
	return eventCallback{}
}

// A queuedEvent is an event for a registration, or else the end of that.
type queuedEvent struct {
	*registration
	eventData
	at     time.Duration
	onFree *eventCallback
}

type eventQueue struct {
	registered [engine.EventKinds][]*registration
	queue      []queuedEvent
	pending    atomic.Bool
	delivering sync.Mutex
	instance   atomic.Pointer[eventInstance] // whose callback is running
}

type eventInstance struct {
	*queuedEvent
	number Word
}

func (t *eventQueue) wanted() (kinds engine.EventSet) {
	for kind, all := range t.registered {
		if len(all) > 0 {
			kinds |= 1 << kind
		}
	}
	return kinds
}

func (t *eventQueue) Observe(e *engine.Event) {
	for _, r := range t.registered[e.Kind] {
		switch {
		case e.Context != r.comm.Context() || r.callback().function == 0:
		case len(t.queue) >= maxQueuedEvents:
			r.dropped++
		default:
			data := eventData{e.ID, int64(e.Bytes), int32(peruse.Peer(r.comm.Comm, e)), int32(e.Tag), cmem.Flag(e.Send)}
			t.push(queuedEvent{registration: r, eventData: data, at: clock.Real{}.Now()})
		}
	}
}

func (t *eventQueue) push(n queuedEvent) {
	t.queue = append(t.queue, n)
	t.pending.Store(true)
}

// DeliverEvents follows every call that communicates.
func DeliverEvents() { tools.events.deliver() }

// deliver raises the queued events, unless that is going on already or this is a callback of PERUSE.
func (t *eventQueue) deliver() {
	for t.pending.Load() && self.Process.CheckNotInCallback() == nil && t.delivering.TryLock() {
		var batch []queuedEvent
		var overflowed []*registration
		tools.locked(func() {
			batch, t.queue = t.queue, nil
			t.pending.Store(false)
			if len(batch) >= maxQueuedEvents {
				overflowed = slices.Concat(t.registered[:]...)
			}
		})
		for i := range batch {
			t.raise(&batch[i])
		}
		for _, r := range overflowed {
			r.reportDropped()
		}
		t.delivering.Unlock()
	}
}

func (t *eventQueue) raise(n *queuedEvent) {
	if n.onFree != nil {
		if n.reportDropped(); n.onFree.function != 0 {
			program.C.Call(uintptr(n.onFree.function), uintptr(n.number), abi.MPI_T_CB_REQUIRE_NONE, uintptr(n.onFree.data))
		}
		return
	}
	var c eventCallback
	if tools.locked(func() { c = n.callback() }); c.function != 0 {
		instance := &eventInstance{n, newWord()}
		t.instance.Store(instance)
		program.C.Call(uintptr(c.function), uintptr(instance.number), uintptr(n.number), abi.MPI_T_CB_REQUIRE_NONE, uintptr(c.data))
		t.instance.Store(nil)
	}
}

func (r *registration) reportDropped() {
	var count int
	var c eventCallback
	tools.locked(func() { count, r.dropped, c = r.dropped, 0, eventCallback{r.onDropped, r.callback().data} })
	if count > 0 && c.function != 0 {
		program.C.Call(uintptr(c.function), uintptr(count), uintptr(r.number), onlySource, abi.MPI_T_CB_REQUIRE_NONE, uintptr(c.data))
	}
}

func eventKinds() []int { return upTo(len(peruse.Events)) }

func eventName(kind int) string { return strings.ToLower(peruse.Prefix + peruse.Events[kind].Name) }

func EventGetNum(count cmem.Address) error { return countItems(eventKinds, count) }

func EventGetIndex(name, index cmem.Address) error {
	return findItem(eventKinds, name, index, func(kind int, name string) bool { return eventName(kind) == name })
}

func EventGetInfo(kind int, name, nameLength, verbosity, datatypes, offsets, elements, enum, hints, meaning, meaningLength, binding cmem.Address) error {
	return withItem(eventKinds, kind, func(*int) error {
		setText(name, nameLength, eventName(kind))
		setText(meaning, meaningLength, peruse.Events[kind].Meaning)
		verbosity.Set(int32(abi.MPI_T_VERBOSITY_USER_DETAIL))
		if room := elements.As[int32](); room != nil {
			n := min(max(int(*room), 0), len(eventTypes))
			toTypes, _ := datatypes.Array[abi.Handle](n, "datatypes") // either may be NULL
			toOffsets, _ := offsets.Array[int64](n, "displacements")
			copy(toTypes, eventTypes)
			copy(toOffsets, eventOffsets)
			*room = int32(len(eventTypes))
		}
		enum.Set(enumerationNamed(eventElements.name))
		binding.Set(int32(abi.MPI_T_BIND_MPI_COMM))
		return setNoInfo(hints)
	})
}

// No hint has a meaning for events, so none is in use.
func EventHandleAlloc(kind int, object cmem.Address, _ bind.Hints, variable cmem.Address) error {
	tools.looksIntoEngine.Store(true)
	return withItem(eventKinds, kind, func(*int) (err error) {
		r := &registration{kind: engine.EventKind(kind)}
		if r.comm, err = boundComm(object); err != nil {
			return err
		}
		if r.number, err = tools.issue(r, variable); err == nil {
			tools.events.registered[kind] = append(tools.events.registered[kind], r)
			tools.listen()
			self.Process.Watch()
		}
		return err
	})
}

// The events that are queued come first, and then the function that is given here.
func EventHandleFree(h Word, data cmem.Address, onFree Word) error {
	defer tools.events.deliver()
	return withObject(h, func(r *registration) error {
		t := &tools.events
		t.registered[r.kind] = slices.DeleteFunc(t.registered[r.kind], func(other *registration) bool { return other == r })
		t.push(queuedEvent{registration: r, onFree: &eventCallback{onFree, data}})
		delete(tools.objects, h)
		tools.listen()
		return nil
	})
}

func EventHandleSetInfo(h Word, _ bind.Hints) error {
	return withObject(h, func(*registration) error { return nil })
}

func EventHandleGetInfo(h Word, used cmem.Address) error {
	return withObject(h, func(*registration) error { return setNoInfo(used) })
}

func withCallback(h, safety Word, body func(*eventCallback) error) error {
	return withObject(h, func(r *registration) error {
		level := slices.Index(safeties[:], Word(uint32(safety)))
		if level < 0 {
			return fault.New(abi.MPI_T_ERR_INVALID, "%d is not a level of safety", safety)
		}
		return body(&r.callbacks[level])
	})
}

func EventRegisterCallback(h, safety Word, _ bind.Hints, data cmem.Address, function Word) error {
	return withCallback(h, safety, func(c *eventCallback) error {
		*c = eventCallback{function, data}
		return nil
	})
}

func EventCallbackSetInfo(h, safety Word, _ bind.Hints) error {
	return withCallback(h, safety, func(*eventCallback) error { return nil })
}

func EventCallbackGetInfo(h, safety Word, used cmem.Address) error {
	return withCallback(h, safety, func(*eventCallback) error { return setNoInfo(used) })
}

func EventSetDroppedHandler(h, function Word) error {
	return withObject(h, func(r *registration) error {
		r.onDropped = function
		return nil
	})
}

// withInstance takes no lock, as it is what callbacks call.
func withInstance(h Word, result cmem.Address, body func(*queuedEvent) error) error {
	instance := tools.events.instance.Load()
	switch {
	case instance == nil || instance.number != h:
		return tools.do(func() error { return errHandle })
	case result.Pointer() == nil:
		return errNull
	}
	return body(instance.queuedEvent)
}

func copyOut(to cmem.Address, data []byte) error {
	copy(unsafe.Slice(to.As[byte](), len(data)), data)
	return nil
}

func EventRead(h Word, i int, buffer cmem.Address) error {
	return withInstance(h, buffer, func(n *queuedEvent) error {
		if uint(i) >= uint(len(eventTypes)) {
			return errIndex
		}
		return copyOut(buffer, n.memory()[eventOffsets[i]:eventOffsets[i+1]])
	})
}

func EventCopy(h Word, buffer cmem.Address) error {
	return withInstance(h, buffer, func(n *queuedEvent) error { return copyOut(buffer, n.memory()) })
}

func EventGetTimestamp(h Word, ticks cmem.Address) error {
	return withInstance(h, ticks, func(n *queuedEvent) error { return answer(ticks, n.at) })
}

func EventGetSource(h Word, index cmem.Address) error {
	return withInstance(h, index, func(*queuedEvent) error { return answer(index, int32(onlySource)) })
}

const onlySource = 0

func eventSources() []string { return []string{"engine"} }

func SourceGetNum(count cmem.Address) error { return countItems(eventSources, count) }

func SourceGetInfo(i int, name, nameLength, meaning, meaningLength, order, ticksPerSecond, maxTicks, hints cmem.Address) error {
	return withItem(eventSources, i, func(source *string) error {
		setText(name, nameLength, *source)
		setText(meaning, meaningLength, "The matching and the transfers of this process, on its monotonic clock.")
		order.Set(int32(abi.MPI_T_SOURCE_ORDERED))
		ticksPerSecond.Set(time.Second)
		maxTicks.Set(int64(math.MaxInt64))
		return setNoInfo(hints)
	})
}

func SourceGetTimestamp(i int, ticks cmem.Address) error {
	return withItem(eventSources, i, func(*string) error { return answer(ticks, clock.Real{}.Now()) })
}
