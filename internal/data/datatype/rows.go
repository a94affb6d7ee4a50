package datatype

// Rows are Count stretches of Width bytes, which a device copies with one command.
type Rows struct {
	Address         uintptr // of the first, in memory
	Stride          int
	Position, Pitch int // the same in the wire form
	Width, Count    int
}

// Row returns one of them.
func (r Rows) Row(i int) Rows {
	return Rows{Address: r.Address + uintptr(i*r.Stride), Position: r.Position + i*r.Pitch, Width: r.Width, Count: 1}
}

// Rows gives emit the bytes of b's wire form from low up to high, each once and in no order.
// The type must be Verbatim.
func (b DeviceBuffer) Rows(low, high int, emit func(Rows)) {
	w := rowWalker{low: low, high: high, emit: emit}
	w.instances(b)
}

// Sample gives visit some addresses of b's data: both ends of each stretch, and one in every step
// bytes between. Evenly spaced runs are one stretch, unless their stride is at least apart.
func (b DeviceBuffer) Sample(apart, step int, visit func(address uintptr)) {
	run := func(address uintptr, width int) {
		for at := 0; at < width-1; at += step {
			visit(address + uintptr(at))
		}
		visit(address + uintptr(width-1))
	}
	w := rowWalker{high: b.Count * b.Type.size}
	w.convert = func(c codec, address uintptr, _, _, size int) { run(address, size/c.packed*c.memory) }
	w.emit = func(r Rows) {
		every := 1
		if abs(r.Stride) < apart {
			every = max(step/max(abs(r.Stride), 1), 1)
		}
		for i := 0; i < r.Count-1; i += every {
			run(r.Row(i).Address, r.Width)
		}
		run(r.Row(r.Count-1).Address, r.Width)
	}
	w.instances(b)
}

// A rowWalker follows a plan over the positions from low up to high. It is a mover that
// touches nothing, and that spends effort only on having few rows.
type rowWalker struct {
	low, high int
	emit      func(Rows)
	// convert gets the bytes from up to to of a run of scalars.
	convert func(c codec, address uintptr, position, from, to int)
}

func (w *rowWalker) instances(b DeviceBuffer) {
	if w.low < w.high {
		w.part(loop(b.Count, b.Type.extent, b.Type.wire), b.Base, 0)
	}
}

// part walks what is wanted of p, which is placed at an address and a position.
func (w *rowWalker) part(p plan, at uintptr, position int) {
	from, to := max(w.low-position, 0), min(w.high-position, p.size)
	at += uintptr(p.offset)
	switch n := p.node; {
	case from >= to:
	case n == nil:
		w.emit(Rows{Address: at + uintptr(from), Position: position + from, Width: to - from, Count: 1})
	case p.isRun():
		w.convert(n.codec, at, position, from, to)
	case p.isLoop():
		each := n.body.size
		first, end := (from+each-1)/each, to/each // of the whole ones
		if from%each != 0 {
			w.part(n.body, at+uintptr((first-1)*n.stride), position+(first-1)*each)
		}
		if first < end {
			w.repeated(n.body, Rows{Address: at + uintptr(first*n.stride), Stride: n.stride, Position: position + first*each, Pitch: each, Count: end - first})
		}
		if first <= end && to%each != 0 {
			w.part(n.body, at+uintptr(end*n.stride), position+end*each)
		}
	default:
		for i, _ := n.partAt(from); i < len(n.parts) && n.ends[i]-n.parts[i].size < to; i++ {
			w.part(n.parts[i], at, position+n.ends[i]-n.parts[i].size)
		}
	}
}

// repeated walks a whole copy of p at each of some rows, with the longest loop innermost.
func (w *rowWalker) repeated(p plan, r Rows) {
	n := p.node
	shifted := func(address, position int) Rows {
		moved := r
		moved.Address, moved.Position = r.Address+uintptr(p.offset+address), r.Position+position
		return moved
	}
	switch {
	case n == nil:
		r.Width = p.size
		w.emit(shifted(0, 0))
	case p.isRun() || r.Count <= max(n.count, 1):
		for i := range r.Count {
			row := r.Row(i)
			w.part(p, row.Address, row.Position)
		}
	default:
		for i := range n.count {
			w.repeated(n.body, shifted(i*n.stride, i*n.body.size))
		}
		for i, part := range n.parts {
			w.repeated(part, shifted(0, n.ends[i]-part.size))
		}
	}
}
