package rma

import (
	"math"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// regions are the memory attached to a dynamic window. In an untyped window a
// region's position is its address. In a typed one positions are handed out, in
// whole elements, so that they mean the same on every architecture.
type regions struct {
	typed bool

	mu   sync.RWMutex
	list []region // by position, without overlap
	next int      // a position not yet handed out
}

type region struct {
	position, size int
	base           unsafe.Pointer
}

func (r region) end() int { return r.position + r.size }

// Attach adds memory to a dynamic window, and returns the displacement of its start.
func (w *Window) Attach(base unsafe.Pointer, size int) (disp int, err error) {
	if err := w.checkDynamic(); err != nil {
		return 0, err
	}
	switch {
	case size < 0:
		return 0, fault.New(fault.Size, "the size is negative (%d)", size)
	case base == nil && size > 0:
		return 0, fault.New(fault.Base, "the memory has %d bytes but its address is null", size)
	}
	position, err := w.own.regions.add(region{int(uintptr(base)), size, base}, w.own.unit)
	return position / w.own.unit, err
}

func (rs *regions) add(r region, unit int) (position int, err error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.typed {
		// Positions are reused only when they run out, so that a stale one is an error.
		// The gaps make 0 a null, and keep an access from running into the next region.
		if rs.next > math.MaxInt-r.size-unit {
			rs.next = 0
			if len(rs.list) > 0 {
				rs.next = rs.list[len(rs.list)-1].end()
			}
		}
		r.position = rs.next + unit
	}
	if r.position < 0 || r.end() < r.position {
		return 0, fault.New(fault.RMAAttach, "the window has no room for %d more bytes", r.size)
	}
	i := rs.after(r.position)
	if i > 0 && rs.list[i-1].end() > r.position || i < len(rs.list) && rs.list[i].position < r.end() {
		return 0, fault.New(fault.RMAAttach, "the memory overlaps some that is attached already")
	}
	rs.list, rs.next = slices.Insert(rs.list, i, r), r.end()
	return r.position, nil
}

// Detach removes the memory that starts at a displacement.
func (w *Window) Detach(disp int) error {
	if err := w.checkDynamic(); err != nil {
		return err
	}
	rs, unit := w.own.regions, w.own.unit
	rs.mu.Lock()
	defer rs.mu.Unlock()
	i := rs.after(disp*unit) - 1
	if i < 0 || rs.list[i].position/unit != disp {
		return fault.New(fault.RMAAttach, "no attached memory starts at %d (%#[1]x)", disp)
	}
	rs.list = slices.Delete(rs.list, i, i+1)
	return nil
}

func (w *Window) checkDynamic() error {
	if w.flavor != Dynamic {
		return fault.New(fault.RMAFlavor, "only a dynamic window can have memory attached and detached")
	}
	return w.usable()
}

// after returns the index of the first region that starts after a position.
func (rs *regions) after(position int) int {
	return sort.Search(len(rs.list), func(i int) bool { return rs.list[i].position > position })
}

// covers reports whether regions that touch hold all the positions from low to high.
func (rs *regions) covers(low, high int) bool {
	for i := rs.after(low) - 1; i >= 0 && i < len(rs.list) && rs.list[i].position <= low; i++ {
		if low = max(low, rs.list[i].end()); low >= high {
			return true
		}
	}
	return false
}

// locate returns the address of p's displacement, if all its data is attached.
func (rs *regions) locate(p *Place, unit int) (unsafe.Pointer, error) {
	offset, err := bounds{math.MaxInt, int64(unit)}.offsetOf(p)
	if err != nil && fault.ClassOf(err) != fault.RMARange {
		return nil, err
	}
	if err == nil {
		rs.mu.RLock()
		defer rs.mu.RUnlock()
		if base, ok := rs.find(p, int(offset)); ok {
			return base, nil
		}
	}
	return nil, fault.New(fault.RMARange, "the access at displacement %d (%#[1]x) reaches memory that rank %d has not attached", p.Disp, p.Rank)
}

func (rs *regions) find(p *Place, position int) (base unsafe.Pointer, ok bool) {
	low, high := p.shape().Span()
	first := position + low
	if rs.typed { // a Go pointer must stay within its object
		first = position + min(low, 0)
	}
	if !rs.covers(first, position+high) && (rs.typed || !rs.coversRuns(p, position)) {
		return nil, false
	}
	r := rs.list[rs.after(first)-1]
	return unsafe.Add(r.base, position-r.position), true
}

// coversRuns is for a datatype that gathers from several regions.
func (rs *regions) coversRuns(p *Place, position int) bool {
	for offset, length := range p.shape().Runs() {
		if !rs.covers(position+offset, position+offset+length) {
			return false
		}
	}
	return true
}
