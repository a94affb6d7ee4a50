package bind

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/fault"
)

// A handle names an object to C. Predefined handles are the numbers of their
// slots. The others hold, from the top, a count of the slot's uses (32 bits),
// a zero bit, the kind (4 bits) and the slot (27 bits). So a handle that was
// freed, or is of another kind, matches no slot.
type handle uint64

const (
	predefinedSlots = 1024 // NAVETTE_PREDEFINED of link.h
	slotBits        = 27
	slotMask        = 1<<slotBits - 1
	oneUse          = 1 << 32
)

func (h handle) predefined() bool { return h < predefinedSlots }

func (h handle) kind() kind { return kind(uint32(h) >> slotBits) }

// or returns h, or null if h is the zero that comes with an error.
func (h handle) or(null handle) handle {
	if h == 0 {
		return null
	}
	return h
}

type kind uint8

const (
	commKind kind = iota + 1
	datatypeKind
	errhandlerKind
	groupKind
	infoKind
	messageKind
	opKind
	requestKind
)

var kinds = [...]struct {
	name       string
	class      fault.Class
	null, last handle // the range of its predefined handles
}{
	commKind:       {"MPI_Comm", fault.Comm, MPI_COMM_NULL, MPI_COMM_SELF},
	datatypeKind:   {"MPI_Datatype", fault.Type, MPI_DATATYPE_NULL, MPI_COMPLEX32},
	errhandlerKind: {"MPI_Errhandler", fault.Errhandler, MPI_ERRHANDLER_NULL, MPI_ERRORS_RETURN},
	groupKind:      {"MPI_Group", fault.Group, MPI_GROUP_NULL, MPI_GROUP_EMPTY},
	infoKind:       {"MPI_Info", fault.Info, MPI_INFO_NULL, MPI_INFO_ENV},
	messageKind:    {"MPI_Message", fault.Request, MPI_MESSAGE_NULL, MPI_MESSAGE_NO_PROC},
	opKind:         {"MPI_Op", fault.Op, MPI_OP_NULL, MPI_NO_OP},
	requestKind:    {"MPI_Request", fault.Request, MPI_REQUEST_NULL, MPI_REQUEST_NULL},
}

// invalid explains why h names no object of kind k.
func (k kind) invalid(h handle) error {
	want := kinds[k]
	switch {
	case h == want.null:
		return fault.New(want.class, "the %s is the null handle", want.name)
	case h == MPI_COMM_WORLD || h == MPI_COMM_SELF:
		if err := running(); err != nil {
			return err
		}
	case h.kind() == k && h >= oneUse:
		return fault.New(want.class, "the %s %#x has been freed", want.name, uint64(h))
	}
	for other, is := range kinds {
		if other != 0 && kind(other) != k && (is.null <= h && h <= is.last || h.kind() == kind(other) && h >= oneUse) {
			return fault.New(want.class, "%#x is an %s, where an %s is needed", uint64(h), is.name, want.name)
		}
	}
	return fault.New(want.class, "%#x is not an %s; is the variable set?", uint64(h), want.name)
}

// A table holds the objects of one kind. Lookups take no lock, and slots are
// used again with the memory of their objects, so a steady program allocates nothing.
type table[T any] struct {
	kind  kind
	slots atomic.Pointer[[]*slot[T]]
	// serial is set when the program has promised that one thread at a time adds and removes.
	serial bool
	mutex  sync.Mutex
	vacant []handle // the next handle of each vacant slot
	used   int      // slots ever used, beyond the predefined ones
}

type slot[T any] struct {
	handle handle // zero when vacant
	object T
}

// find returns the object that h names, or nil.
func (t *table[T]) find(h handle) *T {
	if slots := t.slots.Load(); slots != nil && int(h&slotMask) < len(*slots) {
		if s := (*slots)[h&slotMask]; s != nil && s.handle == h && h != 0 {
			return &s.object
		}
	}
	return nil
}

func (t *table[T]) get(h handle) (*T, error) {
	if object := t.find(h); object != nil {
		return object, nil
	}
	return nil, t.kind.invalid(h)
}

// define gives a predefined handle its object.
func (t *table[T]) define(h handle, object T) *T {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := t.slot(h)
	s.handle, s.object = h, object
	return &s.object
}

// reserve returns a new handle. Its object is as the slot's last user left it.
func (t *table[T]) reserve() (handle, *T) {
	if !t.serial {
		t.mutex.Lock()
		defer t.mutex.Unlock()
	}
	var h handle
	if last := len(t.vacant) - 1; last >= 0 {
		h, t.vacant = t.vacant[last], t.vacant[:last]
	} else {
		if predefinedSlots+t.used > slotMask {
			fail(kinds[t.kind].name, fault.New(fault.NoMem, "%d handles are in use; free those that are no longer needed", t.used))
		}
		h = oneUse | handle(t.kind)<<slotBits | handle(predefinedSlots+t.used)
		t.used++
	}
	s := t.slot(h)
	s.handle = h
	return h, &s.object
}

func (t *table[T]) add(object T) handle {
	h, place := t.reserve()
	*place = object
	return h
}

// slot returns the slot of h, which it makes if need be.
func (t *table[T]) slot(h handle) *slot[T] {
	index, slots := int(h&slotMask), t.slots.Load()
	if slots == nil || index >= len(*slots) {
		grown := make([]*slot[T], 2*max(index, predefinedSlots))
		if slots != nil {
			copy(grown, *slots)
		}
		slots = &grown
		t.slots.Store(slots)
	}
	if (*slots)[index] == nil {
		(*slots)[index] = new(slot[T])
	}
	return (*slots)[index]
}

// recycle ends the live handle h and keeps its object's memory for the next.
func (t *table[T]) recycle(h handle) { t.vacate(h, true) }

// remove ends the live handle h. Its object stays valid for those who still point to it.
func (t *table[T]) remove(h handle) { t.vacate(h, false) }

func (t *table[T]) vacate(h handle, keepMemory bool) {
	if !t.serial {
		t.mutex.Lock()
		defer t.mutex.Unlock()
	}
	s := &(*t.slots.Load())[h&slotMask]
	if (*s).handle = 0; !keepMemory {
		*s = nil
	}
	if !h.predefined() {
		t.vacant = append(t.vacant, max(h+oneUse, h%oneUse+oneUse))
	}
}

// free is remove for a program's variable, which it sets to the null handle.
func (t *table[T]) free(variable *handle) error {
	if _, err := t.owned(*variable); err != nil {
		return err
	}
	t.remove(*variable)
	*variable = kinds[t.kind].null
	return nil
}

// owned returns the object of a handle that the program may free.
func (t *table[T]) owned(h handle) (*T, error) {
	object, err := t.get(h)
	if err == nil && h.predefined() {
		return nil, fault.New(kinds[t.kind].class, "a predefined %s cannot be freed", kinds[t.kind].name)
	}
	return object, err
}

// current returns the live handle whose low half is that of h, or else h.
func (t *table[T]) current(h handle) handle {
	if slots := t.slots.Load(); slots != nil && int(h&slotMask) < len(*slots) {
		if s := (*slots)[h&slotMask]; s != nil {
			return s.handle.or(h)
		}
	}
	return h
}

// fromInt undoes MPI_Comm_toint and its like, which keep the low half of a handle.
func fromInt(value int) handle {
	h := handle(uint32(value))
	switch h.kind() {
	case commKind:
		return communicators.current(h)
	case datatypeKind:
		return datatypes.current(h)
	case errhandlerKind:
		return errorHandlers.current(h)
	case groupKind:
		return groups.current(h)
	case infoKind:
		return infos.current(h)
	case messageKind:
		return messages.current(h)
	case opKind:
		return operators.current(h)
	case requestKind:
		return requests.current(h)
	}
	return h
}
