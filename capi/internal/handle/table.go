package handle

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// A Table holds the objects of one kind. Lookups take no lock, and slots are
// used again with the memory of their objects, so a steady program allocates nothing.
type Table[T any] struct {
	Kind  Kind
	slots atomic.Pointer[[]*slot[T]] `c:"shared"`
	own   Pool[T]

	installing sync.Mutex
	former     []*[]*slot[T] // outgrown, and kept because C may be reading them, unseen by the collector
}

// A slot is the place of one object.
type slot[T any] struct {
	handle abi.Handle `c:"shared"` // whole; in a vacant slot the next one, with the bits of vacancy flipped
	Pool   *Pool[T]   `c:"shared"`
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

// Define gives a predefined handle its object.
func (t *Table[T]) Define(h abi.Handle, object T) *T {
	return &t.install(h, &slot[T]{h, &t.own, object}).Object
}

// Reserve returns a new handle. Its object is as the slot's last user left it.
func (t *Table[T]) Reserve() (abi.Handle, *T) { return t.ReserveFrom(&t.own) }

// ReserveFrom is Reserve from a pool, which serves no other table.
func (t *Table[T]) ReserveFrom(p *Pool[T]) (abi.Handle, *T) {
	p.Lock()
	if len(p.vacant) == 0 {
		t.extend(p)
	}
	last := len(p.vacant) - 1
	s := p.vacant[last]
	p.vacant = p.vacant[:last]
	s.handle ^= vacancy
	p.Unlock()
	return s.handle, &s.Object
}

// ReserveHidden is reserve for an object that is made later. Its handle is not found
// until publish is called, but may be removed.
func (t *Table[T]) ReserveHidden() (h abi.Handle, object *T, publish func()) {
	h, object = t.Reserve()
	s := t.Slot(h)
	t.install(h, nil)
	return h, object, func() { t.install(h, s) }
}

// Add returns a new handle for object.
func (t *Table[T]) Add(object T) abi.Handle {
	h, place := t.Reserve()
	*place = object
	return h
}

// extend makes one more vacant slot.
func (t *Table[T]) extend(p *Pool[T]) {
	used := int(slotsUsed[t.Kind].Add(1)) - 1
	if abi.PredefinedSlots+used > slotMask {
		self.Fail(kinds[t.Kind].name, fault.New(fault.NoMem, "%d handles are in use; free those that are no longer needed", used))
	}
	h := oneUse | abi.Handle(t.Kind)<<slotBits | abi.Handle(abi.PredefinedSlots+used)
	p.vacant = append(p.vacant, t.install(h, &slot[T]{handle: h ^ vacancy, Pool: p}))
}

// install puts s at the place that h names.
func (t *Table[T]) install(h abi.Handle, s *slot[T]) *slot[T] {
	t.installing.Lock()
	defer t.installing.Unlock()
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

// Recycle ends the live handle h, and keeps its object's memory for the next.
func (t *Table[T]) Recycle(h abi.Handle) {
	s := t.Slot(h)
	s.Pool.Lock()
	s.Pool.Vacate(s)
	s.Pool.Unlock()
}

// Remove ends the live handle h. Its object stays valid for those who still point to it.
func (t *Table[T]) Remove(h abi.Handle) {
	if h.Predefined() {
		t.install(h, nil)
		return
	}
	fresh := &slot[T]{handle: h, Pool: &t.own} // as is right for one that is hidden
	if s := t.Slot(h); s != nil {
		fresh.handle, fresh.Pool = s.handle, s.Pool
	}
	fresh.Pool.Lock()
	fresh.Pool.Vacate(t.install(h, fresh))
	fresh.Pool.Unlock()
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

// Search returns the first live handle whose object passes a test, or 0. The table must have no pool but its own.
func (t *Table[T]) Search(passes func(*T) bool) abi.Handle {
	t.own.Lock()
	defer t.own.Unlock()
	t.installing.Lock()
	defer t.installing.Unlock()
	for _, s := range *t.slots.Load() {
		if s != nil && s.live() && passes(&s.Object) {
			return s.handle
		}
	}
	return 0
}
