package bind

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/peruse"
	"github.com/navette-mpi/navette/internal/engine"
)

// The results of peruse.h.
const (
	peruseSuccess = iota
	_
	_
	peruseErrMalloc
	peruseErrEvent
	peruseErrEventHandle
	peruseErrParameter
	peruseErrMPIInit
	peruseErrComm
	peruseErrMPIObject
)

// peruseCalls are the functions of shim/peruse.c, by their first word.
var peruseCalls = [...]func(*Frame) int{
	peruseInit, peruseEvents, peruseEvent, peruseEventName, peruseEnvironment, peruseRegister,
	onPeruseHandle(func(h *peruseHandle, f *Frame) int { return peruseResult(h.SetActive(f.int(2) != 0)) }),
	onPeruseHandle((*peruseHandle).release),
	onPeruseHandle((*peruseHandle).setCallback),
	onPeruseHandle((*peruseHandle).getCallback),
	onPeruseHandle(func(h *peruseHandle, f *Frame) int { return peruseAnswer(f.address(2), int32(h.Kind())) }),
	onPeruseHandle(func(h *peruseHandle, f *Frame) int { return peruseAnswer(f.address(2), h.comm) }),
	onPeruseHandle(func(h *peruseHandle, f *Frame) int { return peruseResult(h.Propagate(f.int(2) != 0)) }),
}

// CallPeruse is NAVETTE_CALL_PERUSE.
func CallPeruse(f *Frame) int { return peruseCalls[f[0]](f) }

func peruseAnswer[T any](at address, value T) int {
	if !at.set(value) {
		return peruseErrParameter
	}
	return peruseSuccess
}

func peruseResult(err error) int {
	switch {
	case err == nil:
		return peruseSuccess
	case errors.Is(err, peruse.ErrEvent):
		return peruseErrEvent
	case errors.Is(err, peruse.ErrCallback):
		return peruseErrParameter
	case errors.Is(err, peruse.ErrReleased), errors.Is(err, peruse.ErrActive):
		return peruseErrEventHandle
	}
	return peruseErrMPIObject
}

func peruseInit(*Frame) int {
	if running() != nil {
		return peruseErrMPIInit
	}
	return peruseSuccess
}

// lastingArray copies values to memory that C may keep. It returns 0 if memory is short.
func lastingArray[T byte | int32 | address](values []T) address {
	const widest = 8
	at := address(host.Allocate(widest*len(values), widest))
	if to, err := at.array[T](len(values), "memory"); err == nil {
		copy(to, values)
	}
	return at
}

// lastingStrings is lastingArray for strings.
func lastingStrings(texts []string) address {
	var list []address
	for _, text := range texts {
		if list = append(list, lastingArray(append([]byte(text), 0))); list[len(list)-1] == 0 {
			return 0
		}
	}
	return lastingArray(append(list, 0))
}

var peruseLists = sync.OnceValues(func() (names, numbers address) {
	var texts []string
	var events []int32
	for i, e := range peruse.Events {
		texts, events = append(texts, peruse.Prefix+e.Name), append(events, int32(i))
	}
	return lastingStrings(texts), lastingArray(events)
})

func peruseEvents(f *Frame) int {
	names, numbers := peruseLists()
	if names == 0 || numbers == 0 {
		return peruseErrMalloc
	}
	return max(peruseAnswer(f.address(1), int32(len(peruse.Events))), peruseAnswer(f.address(2), names), peruseAnswer(f.address(3), numbers))
}

func peruseEvent(f *Frame) int {
	name, err := f.address(1).string("name")
	if err != nil || !f.address(2).set(int32(-1)) {
		return peruseErrParameter
	}
	for i, e := range peruse.Events {
		if name == peruse.Prefix+e.Name {
			return peruseAnswer(f.address(2), int32(i))
		}
	}
	return peruseErrEvent
}

func peruseEventName(f *Frame) int {
	list, _ := peruseLists()
	names, err := list.array[address](len(peruse.Events), "names")
	switch {
	case err != nil:
		return peruseErrMalloc
	case uint(f.int(1)) >= uint(len(names)):
		return peruseErrEvent
	}
	return peruseAnswer(f.address(2), names[f.int(1)])
}

// peruseSettings has every setting as NAME=value. They are fixed once MPI runs.
var peruseSettings = sync.OnceValue(func() address {
	var texts []string
	for _, entry := range settings.All() {
		texts = append(texts, entry.Variable()+"="+settingText(entry))
	}
	return lastingStrings(texts)
})

func peruseEnvironment(f *Frame) int {
	switch {
	case running() != nil:
		return peruseErrMPIInit
	case peruseSettings() == 0:
		return peruseErrMalloc
	}
	return max(peruseAnswer(f.address(1), int32(len(settings.All()))), peruseAnswer(f.address(2), peruseSettings()))
}

type peruseHandle struct {
	*peruse.Handle
	number   toolWord
	comm     handle
	callback atomic.Pointer[peruseCallback]
}

type peruseCallback struct{ function, param address }

var peruseHandles sync.Map // by number

func onPeruseHandle(do func(*peruseHandle, *Frame) int) func(*Frame) int {
	return func(f *Frame) int {
		if h, ok := peruseHandles.Load(toolWord(f.int(1))); ok {
			return do(h.(*peruseHandle), f)
		}
		return peruseErrEventHandle
	}
}

func peruseRegister(f *Frame) int {
	c, callback, variable := communicators.find(f.handle(2)), &peruseCallback{f.address(3), f.address(4)}, f.address(5)
	switch {
	case running() != nil:
		return peruseErrMPIInit
	case c == nil:
		return peruseErrComm
	case !variable.set(toolWord(0)):
		return peruseErrParameter
	}
	h := &peruseHandle{number: newToolWord(), comm: c.handle}
	var err error
	if h.Handle, err = peruse.Register(c.Comm, f.int(1), h.adapt(callback)); err != nil {
		return peruseResult(err)
	}
	h.callback.Store(callback)
	peruseHandles.Store(h.number, h)
	return peruseAnswer(variable, h.number)
}

func (h *peruseHandle) release(*Frame) int {
	peruseHandles.Delete(h.number)
	return peruseResult(h.Release())
}

func (h *peruseHandle) setCallback(f *Frame) int {
	callback := &peruseCallback{f.address(2), f.address(3)}
	err := h.SetCallback(h.adapt(callback))
	if err == nil {
		h.callback.Store(callback)
	}
	return peruseResult(err)
}

func (h *peruseHandle) getCallback(f *Frame) int {
	callback := h.callback.Load()
	return max(peruseAnswer(f.address(2), callback.function), peruseAnswer(f.address(3), callback.param))
}

func (h *peruseHandle) adapt(callback *peruseCallback) peruse.Callback {
	if callback.function == 0 {
		return nil
	}
	return func(e *engine.Event, on *peruse.Station) {
		s := PeruseSpec{
			ID: e.ID, Comm: uintptr(handleOfStation(on)), Buffer: uintptr(e.Buffer.Base), Count: narrow(e.Bytes), Datatype: uintptr(MPI_PACKED),
			Peer: int32(peruse.Peer(on.Comm, e)), Tag: int32(e.Tag), Operation: flag(!e.Send),
		}
		if e.Buffer.Type != nil && e.Kind != engine.TransferContinue {
			s.Count, s.Datatype = narrow(e.Buffer.Count), uintptr(handleOfType(e.Buffer.Type))
		}
		if code := host.NotifyPeruse(uintptr(callback.function), uintptr(h.number), s, uintptr(callback.param)); code != MPI_SUCCESS {
			panic(fmt.Sprintf("on %s%s it returned %d, not MPI_SUCCESS", peruse.Prefix, peruse.Events[e.Kind].Name, code))
		}
	}
}

// handleOfStation gives the null handle until the call that duplicates a communicator has returned.
func handleOfStation(on *peruse.Station) handle {
	if on.Face == nil {
		h := communicators.search(func(c *communicator) bool { return c.Comm == on.Comm })
		if h == 0 {
			return MPI_COMM_NULL
		}
		on.Face = h
	}
	return on.Face.(handle)
}

// recentTypes spares searches. The engine's lock guards it.
var recentTypes = map[*datatype.Type]handle{}

// handleOfType gives the null handle for a datatype that the program has freed.
func handleOfType(t *datatype.Type) handle {
	const kept = 256
	h, known := recentTypes[t]
	if object := datatypes.find(h); known && (h == 0 || object != nil && object.Type == t) {
		return h.or(MPI_DATATYPE_NULL)
	}
	if len(recentTypes) == kept {
		clear(recentTypes)
	}
	recentTypes[t] = datatypes.search(func(object *dataType) bool { return object.Type == t })
	return recentTypes[t].or(MPI_DATATYPE_NULL)
}
