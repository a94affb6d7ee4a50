package datatype

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// entry is one basic element of a type map.
type entry struct {
	at int
	of *Type
}

// model is the standard's definition of a datatype: a flat map and its markers.
type model struct {
	entries        []entry
	lowers, uppers []int
	starts, ends   []int // of the parts, with their padding
}

func modelOf(t *Type) model {
	if _, _, _, ok := t.Pair(); ok {
		blocks := t.shape.blocks
		return model{entries: []entry{{0, blocks[0].of}, {blocks[1].displacement, blocks[1].of}}}
	}
	return model{entries: []entry{{0, t}}}
}

// place appends length copies of old, an extent apart, from at.
func (m *model) place(at, length int, old model) {
	lower, extent := old.bounds()
	for i := range length {
		by := at + i*extent
		for _, e := range old.entries {
			m.entries = append(m.entries, entry{e.at + by, e.of})
		}
		if len(old.entries)+len(old.lowers)+len(old.uppers) > 0 {
			m.starts, m.ends = append(m.starts, by+lower), append(m.ends, by+lower+extent)
		}
		for _, marker := range old.lowers {
			m.lowers = append(m.lowers, marker+by)
		}
		for _, marker := range old.uppers {
			m.uppers = append(m.uppers, marker+by)
		}
	}
}

func (m model) times(count int) (all model) {
	all.place(0, count, m)
	return all
}

func (m model) trueBounds() (lower, extent int) {
	if len(m.entries) == 0 {
		return 0, 0
	}
	low, high := m.entries[0].at, m.entries[0].at
	for _, e := range m.entries {
		low, high = min(low, e.at), max(high, e.at+e.of.extent)
	}
	return low, high - low
}

func (m model) bounds() (lower, extent int) {
	lower, extent = m.trueBounds()
	upper := lower + extent
	if m.starts != nil {
		lower, upper = slices.Min(m.starts), slices.Max(m.ends)
	}
	if m.lowers != nil {
		lower = slices.Min(m.lowers)
	}
	if m.uppers != nil {
		return lower, slices.Max(m.uppers) - lower
	}
	for _, e := range m.entries {
		for (upper-lower)%e.of.align != 0 {
			upper++
		}
	}
	return lower, upper - lower
}

// bytes lists the offset of every byte of data, in order.
func (m model) bytes() (offsets []int) {
	for _, e := range m.entries {
		for i := range e.of.extent {
			offsets = append(offsets, e.at+i)
		}
	}
	return offsets
}

func (m model) overlapsItself() bool {
	offsets := m.bytes()
	slices.Sort(offsets)
	return len(slices.Compact(offsets)) != len(offsets)
}

// generator makes random trees of constructors, each beside its model.
type generator struct {
	*rand.Rand
	t *testing.T
}

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g generator) several(n, low, high int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = g.between(low, high)
	}
	return values
}

// count is small, and now and then zero.
func (g generator) count() int { return (g.IntN(25) + 5) / 6 }

func (g generator) tree(depth int) (*Type, model) {
	if depth == 0 {
		leaves := []*Type{Byte, Int16.Type(), Float32.Type(), Float64.Type(), Int.Type(), Uint.Type(),
			Complex64.Type(), Complex128.Type(), Named("MPI_SHORT_INT"), Named("MPI_DOUBLE_INT")}
		t := leaves[g.IntN(len(leaves))]
		return t, modelOf(t)
	}
	constructors := []func(*Type, model, *model) (*Type, error){
		g.contiguous, g.vector, g.indexed, g.structure, g.resized, g.subarray, g.darray}
	old, oldModel := g.tree(depth - 1)
	var m model
	t, err := constructors[g.IntN(len(constructors))](old, oldModel, &m)
	if err != nil {
		g.t.Fatal(err)
	}
	if len(m.entries) > 600 {
		return old, oldModel
	}
	return t, m
}

func (g generator) contiguous(old *Type, of model, m *model) (*Type, error) {
	count := g.count()
	m.place(0, count, of)
	if count == 1 {
		return Dup(old)
	}
	return Contiguous(count, old)
}

func (g generator) vector(old *Type, of model, m *model) (*Type, error) {
	count, length, stride := g.count()*g.between(1, 3), g.count(), g.between(-6, 6)
	unit, construct := old.Extent(), Vector
	if g.IntN(2) == 0 {
		unit, construct, stride = 1, Hvector, stride*old.Extent()+g.IntN(4)
	}
	for i := range count {
		m.place(i*stride*unit, length, of)
	}
	return construct(count, length, stride, old)
}

func (g generator) indexed(old *Type, of model, m *model) (*Type, error) {
	n := g.count()
	lengths, displacements, unit := g.several(n, 0, 3), g.several(n, -12, 12), old.Extent()
	varied, uniform := Indexed, IndexedBlock
	if g.IntN(2) == 0 {
		varied, uniform, unit = Hindexed, HindexedBlock, 1
		displacements = g.several(n, -12*abs(old.Extent()), 12*abs(old.Extent()))
	}
	length, same := g.count(), g.IntN(2) == 0
	for i := range n {
		if same {
			lengths[i] = length
		}
		m.place(displacements[i]*unit, lengths[i], of)
	}
	if same {
		return uniform(length, displacements, old)
	}
	return varied(lengths, displacements, old)
}

func (g generator) structure(old *Type, of model, m *model) (*Type, error) {
	lengths := g.several(g.count(), 0, 2)
	var displacements []int
	var types []*Type
	at := g.between(-8, 8)
	for _, length := range lengths {
		displacements, types = append(displacements, at), append(types, old)
		m.place(at, length, of)
		at += length*old.Extent() + g.IntN(2)*g.IntN(9)
		switch old, of = g.tree(g.IntN(2)); g.IntN(8) {
		case 0:
			old, of = Named("MPI_LB"), model{lowers: []int{0}}
		case 1:
			old, of = Named("MPI_UB"), model{uppers: []int{0}}
		}
	}
	return Struct(lengths, displacements, types)
}

func (g generator) resized(old *Type, of model, m *model) (*Type, error) {
	lower, extent := g.between(-9, 9), g.between(-2, 2)*old.Extent()+g.IntN(2)*g.between(-9, 9)
	*m = model{entries: of.entries, lowers: []int{lower}, uppers: []int{lower + extent}}
	return Resized(old, lower, extent)
}

func (g generator) subarray(old *Type, of model, m *model) (*Type, error) {
	sizes := g.several(g.between(1, 3), 1, 5)
	subsizes, starts := make([]int, len(sizes)), make([]int, len(sizes))
	for d, size := range sizes {
		subsizes[d] = min(size, g.count())
		starts[d] = g.between(0, size-subsizes[d])
	}
	order := g.array(m, of, sizes, func(d, i int) bool { return starts[d] <= i && i < starts[d]+subsizes[d] })
	return Subarray(sizes, subsizes, starts, order, old)
}

func (g generator) darray(old *Type, of model, m *model) (*Type, error) {
	n := g.between(1, 2)
	sizes, grid, blocks := g.several(n, 1, 11), g.several(n, 1, 3), g.several(n, 1, 4)
	ways, dealt, coordinates := make([]Distribution, n), make([]int, n), make([]int, n)
	ranks, rank := 1, 0
	for d := range n {
		ways[d], dealt[d] = DistributeNone+Distribution(g.IntN(3)), 1
		switch ways[d] {
		case DistributeNone:
			grid[d] = 1
		case DistributeBlock:
			dealt[d] = (sizes[d] + grid[d] - 1) / grid[d]
		}
		if g.IntN(2) == 0 {
			blocks[d] = DefaultBlock
		} else {
			dealt[d] += blocks[d] - 1
			blocks[d] = dealt[d]
		}
		coordinates[d] = g.IntN(grid[d])
		ranks, rank = ranks*grid[d], rank*grid[d]+coordinates[d]
	}
	order := g.array(m, of, sizes, func(d, i int) bool { return i/dealt[d]%grid[d] == coordinates[d] })
	return Darray(ranks, rank, sizes, ways, blocks, grid, order, old)
}

// array models the cells whose every index is taken, in a random storage order.
func (g generator) array(m *model, of model, sizes []int, taken func(d, i int) bool) Order {
	order := []Order{OrderC, OrderFortran}[g.IntN(2)]
	_, extent := of.bounds()
	cells := 1
	for _, size := range sizes {
		cells *= size
	}
	for cell := range cells {
		copies, rest := 1, cell
		for d := range sizes {
			if order == OrderC {
				d = len(sizes) - 1 - d
			}
			if !taken(d, rest%sizes[d]) {
				copies = 0
			}
			rest /= sizes[d]
		}
		m.place(cell*extent, copies, of)
	}
	m.lowers, m.uppers = []int{0}, []int{cells * extent}
	return order
}
