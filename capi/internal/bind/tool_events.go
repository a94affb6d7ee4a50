package bind

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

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
	eventTypes    = []handle{MPI_UNSIGNED_LONG_LONG, MPI_COUNT, MPI_INT, MPI_INT, MPI_INT}
	eventOffsets  = []int64{0, 8, 16, 20, 24, 28} // and the end
)

func (d *eventData) memory() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(d)), eventOffsets[len(eventTypes)])
}

// safeties are the levels for which a callback may be registered, the weakest first.
var safeties = [...]toolWord{
	MPI_T_CB_REQUIRE_NONE, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
}

type toolCallback struct {
	function toolWord
	data     address
}

type registration struct {
	number    toolWord
	kind      engine.EventKind
	comm      *communicator
	callbacks [len(safeties)]toolCallback
	onDropped toolWord
	dropped   int
}

// callback returns the one that has promised least, or the zero value.
func (r *registration) callback() toolCallback {
	for _, c := range r.callbacks {
		if c.function != 0 {
			return c
		}
	}
	return toolCallback{}
}

// A notice is an event for a registration, or else the end of that.
type notice struct {
	*registration
	eventData
	at     time.Duration
	onFree *toolCallback
}

type toolEvents struct {
	registered [engine.EventKinds][]*registration
	queue      []notice
	pending    atomic.Bool
	delivering sync.Mutex
	instance   atomic.Pointer[eventInstance] // whose callback is running
}

type eventInstance struct {
	*notice
	number toolWord
}

func (t *toolEvents) wanted() (kinds engine.EventSet) {
	for kind, all := range t.registered {
		if len(all) > 0 {
			kinds |= 1 << kind
		}
	}
	return kinds
}

func (t *toolEvents) Observe(e *engine.Event) {
	for _, r := range t.registered[e.Kind] {
		switch {
		case e.Context != r.comm.Context() || r.callback().function == 0:
		case len(t.queue) >= maxQueuedEvents:
			r.dropped++
		default:
			data := eventData{e.ID, int64(e.Bytes), int32(peruse.Peer(r.comm.Comm, e)), int32(e.Tag), flag(e.Send)}
			t.push(notice{registration: r, eventData: data, at: clock.Real{}.Now()})
		}
	}
}

func (t *toolEvents) push(n notice) {
	t.queue = append(t.queue, n)
	t.pending.Store(true)
}

// DeliverEvents follows every call that communicates.
func DeliverEvents() { tools.events.deliver() }

// deliver raises the queued events, unless that is going on already or this is a callback of PERUSE.
func (t *toolEvents) deliver() {
	for t.pending.Load() && process.CheckNotInCallback() == nil && t.delivering.TryLock() {
		var batch []notice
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

func (t *toolEvents) raise(n *notice) {
	if n.onFree != nil {
		if n.reportDropped(); n.onFree.function != 0 {
			host.Call(uintptr(n.onFree.function), uintptr(n.number), MPI_T_CB_REQUIRE_NONE, uintptr(n.onFree.data))
		}
		return
	}
	var c toolCallback
	if tools.locked(func() { c = n.callback() }); c.function != 0 {
		instance := &eventInstance{n, newToolWord()}
		t.instance.Store(instance)
		host.Call(uintptr(c.function), uintptr(instance.number), uintptr(n.number), MPI_T_CB_REQUIRE_NONE, uintptr(c.data))
		t.instance.Store(nil)
	}
}

func (r *registration) reportDropped() {
	var count int
	var c toolCallback
	tools.locked(func() { count, r.dropped, c = r.dropped, 0, toolCallback{r.onDropped, r.callback().data} })
	if count > 0 && c.function != 0 {
		host.Call(uintptr(c.function), uintptr(count), uintptr(r.number), onlySource, MPI_T_CB_REQUIRE_NONE, uintptr(c.data))
	}
}

func eventKinds() []int { return upTo(len(peruse.Events)) }

func eventName(kind int) string { return strings.ToLower(peruse.Prefix + peruse.Events[kind].Name) }

func mpiTEventGetNum(count address) error { return countItems(eventKinds, count) }

func mpiTEventGetIndex(name, index address) error {
	return findItem(eventKinds, name, index, func(kind int, name string) bool { return eventName(kind) == name })
}

func mpiTEventGetInfo(kind int, name, nameLength, verbosity, datatypes, offsets, elements, enum, hints, meaning, meaningLength, bind address) error {
	return withItem(eventKinds, kind, func(*int) error {
		setText(name, nameLength, eventName(kind))
		setText(meaning, meaningLength, peruse.Events[kind].Meaning)
		verbosity.set(int32(MPI_T_VERBOSITY_USER_DETAIL))
		if room := elements.as[int32](); room != nil {
			n := min(max(int(*room), 0), len(eventTypes))
			toTypes, _ := datatypes.array[handle](n, "datatypes") // either may be NULL
			toOffsets, _ := offsets.array[int64](n, "displacements")
			copy(toTypes, eventTypes)
			copy(toOffsets, eventOffsets)
			*room = int32(len(eventTypes))
		}
		enum.set(enumerationNamed(eventElements.name))
		bind.set(int32(MPI_T_BIND_MPI_COMM))
		return setNoInfo(hints)
	})
}

// No hint has a meaning for events, so none is in use.
func mpiTEventHandleAlloc(kind int, object address, _ hints, variable address) error {
	return withItem(eventKinds, kind, func(*int) (err error) {
		r := &registration{kind: engine.EventKind(kind)}
		if r.comm, err = boundComm(object); err != nil {
			return err
		}
		if r.number, err = tools.issue(r, variable); err == nil {
			tools.events.registered[kind] = append(tools.events.registered[kind], r)
			tools.listen()
			process.Watch()
		}
		return err
	})
}

// The events that are queued come first, and then the function that is given here.
func mpiTEventHandleFree(h toolWord, data address, onFree toolWord) error {
	defer tools.events.deliver()
	return withObject(h, func(r *registration) error {
		t := &tools.events
		t.registered[r.kind] = slices.DeleteFunc(t.registered[r.kind], func(other *registration) bool { return other == r })
		t.push(notice{registration: r, onFree: &toolCallback{onFree, data}})
		delete(tools.objects, h)
		tools.listen()
		return nil
	})
}

func mpiTEventHandleSetInfo(h toolWord, _ hints) error {
	return withObject(h, func(*registration) error { return nil })
}

func mpiTEventHandleGetInfo(h toolWord, used address) error {
	return withObject(h, func(*registration) error { return setNoInfo(used) })
}

func withCallback(h, safety toolWord, body func(*toolCallback) error) error {
	return withObject(h, func(r *registration) error {
		level := slices.Index(safeties[:], toolWord(uint32(safety)))
		if level < 0 {
			return fault.New(MPI_T_ERR_INVALID, "%d is not a level of safety", safety)
		}
		return body(&r.callbacks[level])
	})
}

func mpiTEventRegisterCallback(h, safety toolWord, _ hints, data address, function toolWord) error {
	return withCallback(h, safety, func(c *toolCallback) error {
		*c = toolCallback{function, data}
		return nil
	})
}

func mpiTEventCallbackSetInfo(h, safety toolWord, _ hints) error {
	return withCallback(h, safety, func(*toolCallback) error { return nil })
}

func mpiTEventCallbackGetInfo(h, safety toolWord, used address) error {
	return withCallback(h, safety, func(*toolCallback) error { return setNoInfo(used) })
}

func mpiTEventSetDroppedHandler(h, function toolWord) error {
	return withObject(h, func(r *registration) error {
		r.onDropped = function
		return nil
	})
}

// withInstance takes no lock, as it is what callbacks call.
func withInstance(h toolWord, result address, body func(*notice) error) error {
	instance := tools.events.instance.Load()
	switch {
	case instance == nil || instance.number != h:
		return tools.do(func() error { return errToolHandle })
	case result.pointer() == nil:
		return errToolNull
	}
	return body(instance.notice)
}

func copyOut(to address, data []byte) error {
	copy(unsafe.Slice(to.as[byte](), len(data)), data)
	return nil
}

func mpiTEventRead(h toolWord, i int, buffer address) error {
	return withInstance(h, buffer, func(n *notice) error {
		if uint(i) >= uint(len(eventTypes)) {
			return errToolIndex
		}
		return copyOut(buffer, n.memory()[eventOffsets[i]:eventOffsets[i+1]])
	})
}

func mpiTEventCopy(h toolWord, buffer address) error {
	return withInstance(h, buffer, func(n *notice) error { return copyOut(buffer, n.memory()) })
}

func mpiTEventGetTimestamp(h toolWord, ticks address) error {
	return withInstance(h, ticks, func(n *notice) error { return answer(ticks, n.at) })
}

func mpiTEventGetSource(h toolWord, index address) error {
	return withInstance(h, index, func(*notice) error { return answer(index, int32(onlySource)) })
}

const onlySource = 0

func eventSources() []string { return []string{"engine"} }

func mpiTSourceGetNum(count address) error { return countItems(eventSources, count) }

func mpiTSourceGetInfo(i int, name, nameLength, meaning, meaningLength, order, ticksPerSecond, maxTicks, hints address) error {
	return withItem(eventSources, i, func(source *string) error {
		setText(name, nameLength, *source)
		setText(meaning, meaningLength, "The matching and the transfers of this process, on its monotonic clock.")
		order.set(int32(MPI_T_SOURCE_ORDERED))
		ticksPerSecond.set(time.Second)
		maxTicks.set(int64(math.MaxInt64))
		return setNoInfo(hints)
	})
}

func mpiTSourceGetTimestamp(i int, ticks address) error {
	return withItem(eventSources, i, func(*string) error { return answer(ticks, clock.Real{}.Now()) })
}
