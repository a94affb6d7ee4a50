package bind

import (
	"bytes"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// In other libraries a handle is the address of a counted object, so a copy of it works after the
// free for as long as something else uses that object, and programs rely on it. Here such a handle
// lingers for as long as its meaning is beyond doubt. With --check it ends at once, and its use is an error.

// mostLingering bounds the freed handles of one kind that nothing is known to use.
const mostLingering = 64

// typeUses is the part of a Datatype that decides when its handle ends.
type typeUses struct {
	freed bool
	users int         // the types that keep it
	kept  []*Datatype // those that it keeps
}

var typeLives = struct {
	sync.Mutex
	made      map[*datatype.Type]*Datatype // by a constructor
	lingering []*Datatype                  // freed since the last was made; a request or a view may use them
}{made: map[*datatype.Type]*Datatype{}}

// constructed makes a new type keep its parts. Other libraries would give it the handle that
// was freed last, or not if a request uses that; so this ends too, unless it has the same layout.
func (t *Datatype) constructed() {
	if self.Checker() != nil {
		return
	}
	typeLives.Lock()
	defer typeLives.Unlock()
	typeLives.made[t.Type] = t
	for part := range t.Parts() {
		t.keep(typeLives.made[part])
	}
	if n := len(typeLives.lingering); n > 0 && sameLayout(typeLives.lingering[n-1].Type, t.Type) {
		t.keep(typeLives.lingering[n-1])
	}
	for _, old := range typeLives.lingering {
		old.drop()
	}
	typeLives.lingering = slices.Delete(typeLives.lingering, 0, len(typeLives.lingering))
}

func sameLayout(a, b *datatype.Type) bool {
	return a.Size() == b.Size() && a.Extent() == b.Extent() && bytes.Equal(a.AppendPortable(nil, nil), b.AppendPortable(nil, nil))
}

func (t *Datatype) keep(other *Datatype) {
	if other != nil && (len(t.kept) == 0 || t.kept[len(t.kept)-1] != other) {
		other.users++
		t.kept = append(t.kept, other)
	}
}

// drop ends one use, and with the last of a freed type, its handle.
func (t *Datatype) drop() {
	if t.users--; t.users == 0 && t.freed {
		delete(typeLives.made, t.Type)
		Datatypes.Remove(t.Handle)
		t.dropKept()
	}
}

func (t *Datatype) dropKept() {
	for _, other := range t.kept {
		other.drop()
	}
	t.kept = nil
}

// free is the program's. It reports false if that has been done before.
func (t *Datatype) free() bool {
	typeLives.Lock()
	defer typeLives.Unlock()
	if t.freed {
		return false
	}
	if t.freed = true; typeLives.made[t.Type] != t {
		Datatypes.Remove(t.Handle)
		return true
	}
	if t.users == 0 {
		t.dropKept()
	}
	t.users++
	if typeLives.lingering = append(typeLives.lingering, t); len(typeLives.lingering) > mostLingering {
		typeLives.lingering[0].drop()
		typeLives.lingering = slices.Delete(typeLives.lingering, 0, 1)
	}
	return true
}

var lingeringGroups struct {
	sync.Mutex
	handles []abi.Handle
}

// lingerGroup is the free of a communicator's group.
func lingerGroup(h abi.Handle) {
	l := &lingeringGroups
	l.Lock()
	defer l.Unlock()
	if slices.Contains(l.handles, h) {
		return
	}
	if l.handles = append(l.handles, h); len(l.handles) > mostLingering {
		Groups.Remove(l.handles[0])
		l.handles = slices.Delete(l.handles, 0, 1)
	}
}
