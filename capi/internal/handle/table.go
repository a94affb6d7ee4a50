package handle

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// A Table holds the objects of one kind. Lookups take no lock, and slots are
// used again with the memory of their objects, so a steady program allocates nothing.
type Table[T any] struct {
	Kind  Kind
	slots atomic.Pointer[[]*slot[T]] `c:"shared"`
	// Serial is set when the program has promised that one thread at a time adds and removes.
	Serial bool          `c:"shared"`
	held   atomic.Uint32 `c:"shared"` // the lock, which C takes too
	vacant []*slot[T]    `c:"shared"`

	former []*[]*slot[T] // outgrown, and kept because C may be reading them, unseen by the collector
}

// A slot is the place of one object.
type slot[T any] struct {
	handle abi.Handle `c:"shared"` // whole; in a vacant slot the next one, with the bits of vacancy flipped
	Object T          `c:"opaque"`
}

// vacancy flips a bit of the slot's number, so that no handle which leads to a
// vacant slot can match it, and sets the bit that no handle has.
const vacancy = unusedBit | 1

func (s *slot[T]) live() bool { return s.handle&unusedBit == 0 }

// Slot returns the slot that h names, or nil.
func (t *Table[T]) Slot(h abi.Handle) *slot[T] {
	if slots := t.slots.Load(); slots != nil && uint(h&slotMask) < uint(len(*slots)) {
		if s := (*slots)[h&slotMask]; s != nil && (s.handle == h || abi.Handle(uint32(s.handle)) == h) {
			return s
		}
	}
	return nil
}

// Find returns the object that h names, or nil. It repeats slot so as to be inlined.
func (t *Table[T]) Find(h abi.Handle) *T {
	if slots := t.slots.Load(); slots != nil && uint(h&slotMask) < uint(len(*slots)) {
		if s := (*slots)[h&slotMask]; s != nil && (s.handle == h || abi.Handle(uint32(s.handle)) == h) {
			return &s.Object
		}
	}
	return nil
}

// Get is find with an error.
func (t *Table[T]) Get(h abi.Handle) (*T, error) {
	if object := t.Find(h); object != nil {
		return object, nil
	}
	return nil, t.Kind.Invalid(h)
}

// Lock is for a series of calls of vacate.
func (t *Table[T]) Lock() {
	if !t.Serial {
		t.lockShared()
	}
}

// lockShared does not queue, since the lock is held for some instructions only.
func (t *Table[T]) lockShared() {
	const yieldsBeforeSleep = 16
	for tries := 0; !t.held.CompareAndSwap(0, 1); tries++ {
		if tries < yieldsBeforeSleep {
			runtime.Gosched()
		} else {
			time.Sleep(time.Microsecond) // the holder has lost its core
		}
	}
}

// Unlock ends that.
func (t *Table[T]) Unlock() {
	if !t.Serial {
		t.held.Store(0)
	}
}

// Define gives a predefined handle its object.
func (t *Table[T]) Define(h abi.Handle, object T) *T {
	t.Lock()
	defer t.Unlock()
	return &t.install(h, &slot[T]{h, object}).Object
}

// Reserve returns a new handle. Its object is as the slot's last user left it.
func (t *Table[T]) Reserve() (abi.Handle, *T) {
	t.Lock()
	if len(t.vacant) == 0 {
		t.extend()
	}
	last := len(t.vacant) - 1
	s := t.vacant[last]
	t.vacant = t.vacant[:last]
	s.handle ^= vacancy
	t.Unlock()
	return s.handle, &s.Object
}

// ReserveHidden is reserve for an object that is made later. Its handle is not found
// until publish is called, but may be removed.
func (t *Table[T]) ReserveHidden() (h abi.Handle, object *T, publish func()) {
	h, object = t.Reserve()
	put := func(s *slot[T]) {
		t.Lock()
		defer t.Unlock()
		t.install(h, s)
	}
	s := t.Slot(h)
	put(nil)
	return h, object, func() { put(s) }
}

// Add returns a new handle for object.
func (t *Table[T]) Add(object T) abi.Handle {
	h, place := t.Reserve()
	*place = object
	return h
}

// extend makes one more vacant slot.
func (t *Table[T]) extend() {
	used := int(slotsUsed[t.Kind].Add(1)) - 1
	if abi.PredefinedSlots+used > slotMask {
		self.Fail(kinds[t.Kind].name, fault.New(fault.NoMem, "%d handles are in use; free those that are no longer needed", used))
	}
	h := oneUse | abi.Handle(t.Kind)<<slotBits | abi.Handle(abi.PredefinedSlots+used)
	t.vacant = append(t.vacant, t.install(h, &slot[T]{handle: h ^ vacancy}))
}

// install puts s at the place that h names.
func (t *Table[T]) install(h abi.Handle, s *slot[T]) *slot[T] {
	index, slots := int(h&slotMask), t.slots.Load()
	if slots == nil || index >= len(*slots) {
		grown := make([]*slot[T], 2*max(index, abi.PredefinedSlots))
		if slots != nil {
			copy(grown, *slots)
			t.former = append(t.former, slots)
		}
		slots = &grown
		t.slots.Store(slots)
	}
	(*slots)[index] = s
	return s
}

// Vacate ends the handle of s and keeps its object's memory for the next. The lock must be held.
func (t *Table[T]) Vacate(s *slot[T]) {
	s.handle = (s.handle + oneUse) ^ vacancy
	if s.handle < oneUse { // the count has wrapped
		s.handle += oneUse
	}
	t.vacant = append(t.vacant, s)
}

// Recycle is vacate for a live handle.
func (t *Table[T]) Recycle(h abi.Handle) {
	t.Lock()
	t.Vacate(t.Slot(h))
	t.Unlock()
}

// Remove ends the live handle h. Its object stays valid for those who still point to it.
func (t *Table[T]) Remove(h abi.Handle) {
	t.Lock()
	defer t.Unlock()
	if h.Predefined() {
		t.install(h, nil)
	} else {
		t.Vacate(t.install(h, &slot[T]{handle: t.Whole(h)}))
	}
}

// Free is remove for a program's variable, which it sets to the null handle.
func (t *Table[T]) Free(variable *abi.Handle) error {
	if _, err := t.Owned(*variable); err != nil {
		return err
	}
	t.Remove(*variable)
	*variable = kinds[t.Kind].null
	return nil
}

// Owned returns the object of a handle that the program may free.
func (t *Table[T]) Owned(h abi.Handle) (*T, error) {
	object, err := t.Get(h)
	if err == nil && h.Predefined() {
		return nil, fault.New(kinds[t.Kind].class, "a predefined %s cannot be freed", kinds[t.Kind].name)
	}
	return object, err
}

// Whole returns the whole form of a live handle, which alone may be kept or compared, or else h.
func (t *Table[T]) Whole(h abi.Handle) abi.Handle {
	if s := t.Slot(h); s != nil {
		return s.handle
	}
	return h
}

// Search returns the first live handle whose object passes a test, or 0.
func (t *Table[T]) Search(passes func(*T) bool) abi.Handle {
	t.Lock()
	defer t.Unlock()
	for _, s := range *t.slots.Load() {
		if s != nil && s.live() && passes(&s.Object) {
			return s.handle
		}
	}
	return 0
}
