package codec

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"
)

// Blocks overlap where a pointer refers to an element or a field, and where slices
// are cut from one array. The memory around them then travels as one region, and
// a reference gives a path of indices into it, which is the same on any machine.

func (b *block) start() uintptr { return uintptr(b.at) }
func (b *block) end() uintptr   { return uintptr(b.at) + uintptr(b.n*b.plan.size) }

// unrolled returns a block of arrays as one of their elements.
func (b block) unrolled() block {
	for b.plan.isArray() {
		b.plan, b.n = b.plan.elem(), b.n*b.plan.t.Len()
	}
	return b
}

// findRegions returns them by address, or nil.
func (e *encoder) findRegions() (regions []block) {
	if len(e.blocks) < 2 {
		return nil
	}
	e.sorted = slices.Grow(e.sorted, len(e.blocks))
	for _, b := range e.blocks {
		if !b.entries {
			e.sorted = append(e.sorted, b.unrolled())
		}
	}
	sorted := e.sorted
	slices.SortFunc(sorted, func(a, b block) int { // of two at one address, the outer comes first
		return cmp.Or(cmp.Compare(a.start(), b.start()), b.plan.height-a.plan.height)
	})
	for len(sorted) > 0 {
		region, members := sorted[0], 1
		for ; members < len(sorted) && sorted[members].start() < region.end(); members++ {
			b := &sorted[members]
			if offset := int(b.start() - region.start()); b.plan == region.plan && offset%b.plan.size == 0 {
				region.n = max(region.n, offset/b.plan.size+b.n)
			}
		}
		if sorted = sorted[members:]; members > 1 {
			regions = append(regions, region)
		}
	}
	return regions
}

// pathTo appends the way from a region to an unrolled block in it: the index of an
// element, and then for each struct on the way that of a field and of an element of that.
// There is none into what does not travel field by field, or is seen as another type.
func pathTo(path []int, within, b block) (_ []int, found bool) {
	for {
		i := int(b.start()-within.start()) / within.plan.size
		path, within.at = append(path, i), unsafe.Add(within.at, i*within.plan.size)
		if within.plan == b.plan {
			return path, within.at == b.at && b.n <= within.n-i
		}
		offset := int(b.start() - within.start())
		j := slices.IndexFunc(within.plan.fields, func(f field) bool { return f.offset <= offset && offset < f.offset+f.size })
		if j < 0 {
			return nil, false
		}
		path, within = append(path, j), within.field(j)
	}
}

// field returns a field of b's first value, unrolled.
func (b *block) field(i int) block {
	f := &b.plan.fields[i]
	return block{at: unsafe.Add(b.at, f.offset), plan: f.plan, n: 1}.unrolled()
}

// referenceInside writes nothing if b lies in no region.
func (e *encoder) referenceInside(b block, counted bool) bool {
	number := sort.Search(len(e.regions), func(i int) bool { return e.regions[i].end() > b.start() })
	if b.entries || number == len(e.regions) || e.regions[number].start() > b.start() {
		return false
	}
	path, found := pathTo(make([]int, 0, 8), e.regions[number], b.unrolled())
	if !found {
		return false
	}
	if e.number(insideRegion); counted {
		e.number(b.n)
	}
	e.number(number)
	for _, step := range path {
		e.number(step)
	}
	return true
}

func (d *decoder) referenceInside(b block) block {
	const astray = "a reference that leaves its region"
	number := d.number()
	d.expect(number < min(d.regions, len(d.blocks)) && !b.entries && b.hasIdentity(), astray)
	within, each := d.blocks[number], block{plan: b.plan, n: 1}.unrolled()
	for {
		i := d.number()
		d.expect(i < within.n, astray)
		if within.at = unsafe.Add(within.at, i*within.plan.size); within.plan == each.plan {
			d.expect(b.n <= (within.n-i)/each.n, astray)
			b.at = within.at
			return b
		}
		j := d.number()
		d.expect(j < len(within.plan.fields), astray)
		within = within.field(j)
	}
}
