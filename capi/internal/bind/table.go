package bind

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A table holds the objects of one kind. Lookups take no lock, and slots are
// used again with the memory of their objects, so a steady program allocates nothing.
type table[T any] struct {
	kind  kind
	slots atomic.Pointer[[]*slot[T]]
	// serial is set when the program has promised that one thread at a time adds and removes.
	serial bool
	mutex  sync.Mutex
	vacant []*slot[T]
}

// A slot is the place of one object.
type slot[T any] struct {
	handle handle // whole; in a vacant slot the next one, with the bits of vacancy flipped
	object T
}

// vacancy flips a bit of the slot's number, so that no handle which leads to a
// vacant slot can match it, and sets the bit that no handle has.
const vacancy = unusedBit | 1

func (s *slot[T]) live() bool { return s.handle&unusedBit == 0 }

// slot returns the slot that h names, or nil.
func (t *table[T]) slot(h handle) *slot[T] {
	if slots := t.slots.Load(); slots != nil && uint(h&slotMask) < uint(len(*slots)) {
		if s := (*slots)[h&slotMask]; s != nil && (s.handle == h || handle(uint32(s.handle)) == h) {
			return s
		}
	}
	return nil
}

// find returns the object that h names, or nil. It repeats slot so as to be inlined.
func (t *table[T]) find(h handle) *T {
	if slots := t.slots.Load(); slots != nil && uint(h&slotMask) < uint(len(*slots)) {
		if s := (*slots)[h&slotMask]; s != nil && (s.handle == h || handle(uint32(s.handle)) == h) {
			return &s.object
		}
	}
	return nil
}

// get is find with an error.
func (t *table[T]) get(h handle) (*T, error) {
	if object := t.find(h); object != nil {
		return object, nil
	}
	return nil, t.kind.invalid(h)
}

// lock is for a series of calls of vacate.
func (t *table[T]) lock() {
	if !t.serial {
		t.mutex.Lock()
	}
}

// unlock ends that.
func (t *table[T]) unlock() {
	if !t.serial {
		t.mutex.Unlock()
	}
}

// define gives a predefined handle its object.
func (t *table[T]) define(h handle, object T) *T {
	t.lock()
	defer t.unlock()
	return &t.install(h, &slot[T]{h, object}).object
}

// reserve returns a new handle. Its object is as the slot's last user left it.
func (t *table[T]) reserve() (handle, *T) {
	t.lock()
	if len(t.vacant) == 0 {
		t.extend()
	}
	last := len(t.vacant) - 1
	s := t.vacant[last]
	t.vacant = t.vacant[:last]
	s.handle ^= vacancy
	t.unlock()
	return s.handle, &s.object
}

// reserveHidden is reserve for an object that is made later. Its handle is not found
// until publish is called, but may be removed.
func (t *table[T]) reserveHidden() (h handle, object *T, publish func()) {
	h, object = t.reserve()
	put := func(s *slot[T]) {
		t.lock()
		defer t.unlock()
		t.install(h, s)
	}
	s := t.slot(h)
	put(nil)
	return h, object, func() { put(s) }
}

// add returns a new handle for object.
func (t *table[T]) add(object T) handle {
	h, place := t.reserve()
	*place = object
	return h
}

// extend makes one more vacant slot.
func (t *table[T]) extend() {
	used := int(slotsUsed[t.kind].Add(1)) - 1
	if predefinedSlots+used > slotMask {
		fail(kinds[t.kind].name, fault.New(fault.NoMem, "%d handles are in use; free those that are no longer needed", used))
	}
	h := oneUse | handle(t.kind)<<slotBits | handle(predefinedSlots+used)
	t.vacant = append(t.vacant, t.install(h, &slot[T]{handle: h ^ vacancy}))
}

// install puts s at the place that h names.
func (t *table[T]) install(h handle, s *slot[T]) *slot[T] {
	index, slots := int(h&slotMask), t.slots.Load()
	if slots == nil || index >= len(*slots) {
		grown := make([]*slot[T], 2*max(index, predefinedSlots))
		if slots != nil {
			copy(grown, *slots)
		}
		slots = &grown
		t.slots.Store(slots)
	}
	(*slots)[index] = s
	return s
}

// vacate ends the handle of s and keeps its object's memory for the next. The lock must be held.
func (t *table[T]) vacate(s *slot[T]) {
	s.handle = (s.handle + oneUse) ^ vacancy
	if s.handle < oneUse { // the count has wrapped
		s.handle += oneUse
	}
	t.vacant = append(t.vacant, s)
}

// recycle is vacate for a live handle.
func (t *table[T]) recycle(h handle) {
	t.lock()
	t.vacate(t.slot(h))
	t.unlock()
}

// remove ends the live handle h. Its object stays valid for those who still point to it.
func (t *table[T]) remove(h handle) {
	t.lock()
	defer t.unlock()
	if h.predefined() {
		t.install(h, nil)
	} else {
		t.vacate(t.install(h, &slot[T]{handle: t.whole(h)}))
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

// whole returns the whole form of a live handle, which alone may be kept or compared, or else h.
func (t *table[T]) whole(h handle) handle {
	if s := t.slot(h); s != nil {
		return s.handle
	}
	return h
}

// search returns the first live handle whose object passes a test, or 0.
func (t *table[T]) search(passes func(*T) bool) handle {
	t.lock()
	defer t.unlock()
	for _, s := range *t.slots.Load() {
		if s != nil && s.live() && passes(&s.object) {
			return s.handle
		}
	}
	return 0
}
