package mpit

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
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
var peruseCalls = [...]func(*cmem.Frame) int{
	peruseInit, peruseEvents, peruseEvent, peruseEventName, peruseEnvironment, peruseRegister,
	onPeruseHandle(func(h *peruseHandle, f *cmem.Frame) int { return peruseResult(h.SetActive(f.Int(2) != 0)) }),
	onPeruseHandle((*peruseHandle).release),
	onPeruseHandle((*peruseHandle).setCallback),
	onPeruseHandle((*peruseHandle).getCallback),
	onPeruseHandle(func(h *peruseHandle, f *cmem.Frame) int { return peruseAnswer(f.Address(2), int32(h.Kind())) }),
	onPeruseHandle(func(h *peruseHandle, f *cmem.Frame) int { return peruseAnswer(f.Address(2), h.comm) }),
	onPeruseHandle(func(h *peruseHandle, f *cmem.Frame) int { return peruseResult(h.Propagate(f.Int(2) != 0)) }),
}

// CallPeruse is NAVETTE_CALL_PERUSE.
func CallPeruse(f *cmem.Frame) int { return peruseCalls[f[0]](f) }

func peruseAnswer[T any](at cmem.Address, value T) int {
	if !at.Set(value) {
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

func peruseInit(*cmem.Frame) int {
	if self.Running() != nil {
		return peruseErrMPIInit
	}
	return peruseSuccess
}

// lastingArray copies values to memory that C may keep. It returns 0 if memory is short.
func lastingArray[T byte | int32 | cmem.Address](values []T) cmem.Address {
	const widest = 8
	at := cmem.Address(program.C.Allocate(widest*len(values), widest))
	if to, err := at.Array[T](len(values), "memory"); err == nil {
		copy(to, values)
	}
	return at
}

// lastingStrings is lastingArray for strings.
func lastingStrings(texts []string) cmem.Address {
	var list []cmem.Address
	for _, text := range texts {
		if list = append(list, lastingArray(append([]byte(text), 0))); list[len(list)-1] == 0 {
			return 0
		}
	}
	return lastingArray(append(list, 0))
}

var peruseLists = sync.OnceValues(func() (names, numbers cmem.Address) {
	var texts []string
	var events []int32
	for i, e := range peruse.Events {
		texts, events = append(texts, peruse.Prefix+e.Name), append(events, int32(i))
	}
	return lastingStrings(texts), lastingArray(events)
})

func peruseEvents(f *cmem.Frame) int {
	names, numbers := peruseLists()
	if names == 0 || numbers == 0 {
		return peruseErrMalloc
	}
	return max(peruseAnswer(f.Address(1), int32(len(peruse.Events))), peruseAnswer(f.Address(2), names), peruseAnswer(f.Address(3), numbers))
}

func peruseEvent(f *cmem.Frame) int {
	name, err := f.Address(1).ReadString("name")
	if err != nil || !f.Address(2).Set(int32(-1)) {
		return peruseErrParameter
	}
	for i, e := range peruse.Events {
		if name == peruse.Prefix+e.Name {
			return peruseAnswer(f.Address(2), int32(i))
		}
	}
	return peruseErrEvent
}

func peruseEventName(f *cmem.Frame) int {
	list, _ := peruseLists()
	names, err := list.Array[cmem.Address](len(peruse.Events), "names")
	switch {
	case err != nil:
		return peruseErrMalloc
	case uint(f.Int(1)) >= uint(len(names)):
		return peruseErrEvent
	}
	return peruseAnswer(f.Address(2), names[f.Int(1)])
}

// peruseSettings has every setting as NAME=value. They are fixed once MPI runs.
var peruseSettings = sync.OnceValue(func() cmem.Address {
	var texts []string
	for _, entry := range settings.All() {
		texts = append(texts, entry.Variable()+"="+settingText(entry))
	}
	return lastingStrings(texts)
})

func peruseEnvironment(f *cmem.Frame) int {
	switch {
	case self.Running() != nil:
		return peruseErrMPIInit
	case peruseSettings() == 0:
		return peruseErrMalloc
	}
	return max(peruseAnswer(f.Address(1), int32(len(settings.All()))), peruseAnswer(f.Address(2), peruseSettings()))
}

type peruseHandle struct {
	*peruse.Handle
	number   Word
	comm     abi.Handle
	callback atomic.Pointer[peruseCallback]
}

type peruseCallback struct{ function, param cmem.Address }

var peruseHandles sync.Map // by number

func onPeruseHandle(do func(*peruseHandle, *cmem.Frame) int) func(*cmem.Frame) int {
	return func(f *cmem.Frame) int {
		if h, ok := peruseHandles.Load(Word(f.Int(1))); ok {
			return do(h.(*peruseHandle), f)
		}
		return peruseErrEventHandle
	}
}

func peruseRegister(f *cmem.Frame) int {
	c, callback, variable := bind.Comms.Find(f.Handle(2)), &peruseCallback{f.Address(3), f.Address(4)}, f.Address(5)
	switch {
	case self.Running() != nil:
		return peruseErrMPIInit
	case c == nil:
		return peruseErrComm
	case !variable.Set(Word(0)):
		return peruseErrParameter
	}
	h := &peruseHandle{number: newWord(), comm: c.Handle}
	var err error
	if h.Handle, err = peruse.Register(c.Comm, f.Int(1), h.adapt(callback)); err != nil {
		return peruseResult(err)
	}
	h.callback.Store(callback)
	peruseHandles.Store(h.number, h)
	return peruseAnswer(variable, h.number)
}

func (h *peruseHandle) release(*cmem.Frame) int {
	peruseHandles.Delete(h.number)
	return peruseResult(h.Release())
}

func (h *peruseHandle) setCallback(f *cmem.Frame) int {
	callback := &peruseCallback{f.Address(2), f.Address(3)}
	err := h.SetCallback(h.adapt(callback))
	if err == nil {
		h.callback.Store(callback)
	}
	return peruseResult(err)
}

func (h *peruseHandle) getCallback(f *cmem.Frame) int {
	callback := h.callback.Load()
	return max(peruseAnswer(f.Address(2), callback.function), peruseAnswer(f.Address(3), callback.param))
}

func (h *peruseHandle) adapt(callback *peruseCallback) peruse.Callback {
	if callback.function == 0 {
		return nil
	}
	return func(e *engine.Event, on *peruse.Subject) {
		s := program.PeruseSpec{
			ID: e.ID, Comm: uintptr(handleOfSubject(on)), Buffer: uintptr(e.Buffer.Base), Count: cmem.Narrow(e.Bytes), Datatype: uintptr(abi.MPI_PACKED),
			Peer: int32(peruse.Peer(on.Comm, e)), Tag: int32(e.Tag), Operation: cmem.Flag(!e.Send),
		}
		if e.Buffer.Type != nil && e.Kind != engine.TransferContinue {
			s.Count, s.Datatype = cmem.Narrow(e.Buffer.Count), uintptr(handleOfType(e.Buffer.Type))
		}
		if code := program.C.NotifyPeruse(uintptr(callback.function), uintptr(h.number), s, uintptr(callback.param)); code != abi.MPI_SUCCESS {
			panic(fmt.Sprintf("on %s%s it returned %d, not MPI_SUCCESS", peruse.Prefix, peruse.Events[e.Kind].Name, code))
		}
	}
}

// handleOfSubject gives the null handle until the call that duplicates a communicator has returned.
func handleOfSubject(on *peruse.Subject) abi.Handle {
	if on.Public == nil {
		h := bind.Comms.Search(func(c *bind.Comm) bool { return c.Comm == on.Comm })
		if h == 0 {
			return abi.MPI_COMM_NULL
		}
		on.Public = h
	}
	return on.Public.(abi.Handle)
}

// recentTypes spares searches. The engine's lock guards it.
var recentTypes = map[*datatype.Type]abi.Handle{}

// handleOfType gives the null handle for a datatype that the program has freed.
func handleOfType(t *datatype.Type) abi.Handle {
	const kept = 256
	h, known := recentTypes[t]
	if object := bind.Datatypes.Find(h); known && (h == 0 || object != nil && object.Type == t) {
		return h.Or(abi.MPI_DATATYPE_NULL)
	}
	if len(recentTypes) == kept {
		clear(recentTypes)
	}
	recentTypes[t] = bind.Datatypes.Search(func(object *bind.Datatype) bool { return object.Type == t })
	return recentTypes[t].Or(abi.MPI_DATATYPE_NULL)
}
