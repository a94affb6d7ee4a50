package datatype

import "unsafe"

// tileSize is the packed bytes over which a loop's body is moved one part at a
// time. It is small enough for the tile to stay in the first-level cache.
const tileSize = 4096

// mover follows a plan, copying between memory and packed bytes. It holds
// places in memory as offsets from base, and makes a pointer only for bytes that
// it touches: the collector must never see one that lies outside its object.
type mover struct {
	base   unsafe.Pointer
	unpack bool
	unfit  bool // some integer was out of its destination's range
}

// instances moves packed, which is part of count instances from byte skip on.
func (m *mover) instances(p plan, count, extent int, packed []byte, skip int) {
	if len(packed) == 0 {
		return
	}
	var outer node
	m.part(loopIn(&outer, count, extent, p), 0, packed, skip)
}

// part moves the bytes of p, placed at at, from byte skip on. Packed is not empty.
func (m *mover) part(p plan, at int, packed []byte, skip int) {
	at += p.offset
	switch n := p.node; {
	case n == nil:
		m.copy(at+skip, packed)
	case p.isRun():
		m.convert(n.codec, at, packed, skip)
	case p.isLoop():
		m.partOfLoop(n, at, packed, skip)
	default:
		m.partOfList(n, at, packed, skip)
	}
}

func (m *mover) partOfLoop(n *node, at int, packed []byte, skip int) {
	size := n.body.size
	at += skip / size * n.stride
	if skip %= size; skip > 0 {
		head := min(size-skip, len(packed))
		m.part(n.body, at, packed[:head], skip)
		at, packed = at+n.stride, packed[head:]
	}
	if whole := len(packed) / size; whole > 0 {
		m.repeated(n.body, at, n.stride, packed, size, whole)
		at, packed = at+whole*n.stride, packed[whole*size:]
	}
	if len(packed) > 0 {
		m.part(n.body, at, packed, 0)
	}
}

func (m *mover) partOfList(n *node, at int, packed []byte, skip int) {
	index := 0
	if skip > 0 {
		index, skip = n.partAt(skip)
	}
	for ; len(packed) > 0; index, skip = index+1, 0 {
		p := &n.parts[index]
		size := min(p.size-skip, len(packed))
		switch {
		case p.node != nil:
			m.part(*p, at, packed[:size], skip)
		case size == n.width:
			whole := len(packed) / size
			m.listed(n.parts[index:][:whole], at, packed)
			index, size = index+whole-1, whole*size
		default:
			m.copy(at+p.offset+skip, packed[:size])
		}
		packed = packed[size:]
	}
}

// listed moves plain runs that all have one size.
func (m *mover) listed(runs []plan, at int, packed []byte) {
	switch size := runs[0].size; size {
	case 4:
		moveListed[[4]byte](m, runs, at, packed)
	case 8:
		moveListed[[8]byte](m, runs, at, packed)
	case 16:
		moveListed[[16]byte](m, runs, at, packed)
	case 24:
		moveListed[[24]byte](m, runs, at, packed)
	default:
		for i := range runs {
			m.copy(at+runs[i].offset, packed[i*size:][:size])
		}
	}
}

func moveListed[W any](m *mover, runs []plan, at int, packed []byte) {
	base, blocks := m.base, unsafe.Slice((*W)(unsafe.Pointer(&packed[0])), len(runs))
	if m.unpack {
		for i := range runs {
			*(*W)(unsafe.Add(base, at+runs[i].offset)) = blocks[i]
		}
		return
	}
	for i := range runs {
		blocks[i] = *(*W)(unsafe.Add(base, at+runs[i].offset))
	}
}

// repeated moves count whole copies of p, stride apart in memory and pitch apart
// in packed. It turns loops inside out so that the longest is the innermost: an
// array of structs becomes a strided copy per field.
func (m *mover) repeated(p plan, at, stride int, packed []byte, pitch, count int) {
	n := p.node
	switch {
	case n == nil:
		memory, bytes := unsafe.Add(m.base, at+p.offset), unsafe.Pointer(&packed[0])
		if m.unpack {
			copyStrided(memory, stride, bytes, pitch, p.size, count)
		} else {
			copyStrided(bytes, pitch, memory, stride, p.size, count)
		}
	case p.isRun() || min(count, tileSize/pitch) < max(4, n.count):
		for i := range count {
			m.part(p, at+i*stride, packed[i*pitch:][:p.size], 0)
		}
	default:
		tile := tileSize / pitch
		for i := 0; i < count; i += tile {
			m.tile(n, at+p.offset+i*stride, stride, packed[i*pitch:], pitch, min(tile, count-i))
		}
	}
}

func (m *mover) tile(n *node, at, stride int, packed []byte, pitch, count int) {
	for i := range n.count {
		m.repeated(n.body, at+i*n.stride, stride, packed[i*n.body.size:], pitch, count)
	}
	for i, part := range n.parts {
		m.repeated(part, at, stride, packed[n.ends[i]-part.size:], pitch, count)
	}
}

func (m *mover) memory(at, length int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(m.base, at)), length)
}

func (m *mover) copy(at int, packed []byte) {
	if m.unpack {
		copy(m.memory(at, len(packed)), packed)
	} else {
		copy(packed, m.memory(at, len(packed)))
	}
}

// convert moves part of a run of scalars, which may begin and end inside one.
func (m *mover) convert(c codec, at int, packed []byte, skip int) {
	at += skip / c.packed * c.memory
	for skip %= c.packed; len(packed) > 0; at, skip = at+c.memory, 0 {
		size := min(c.packed-skip, len(packed))
		var fits bool
		if m.unpack {
			fits = c.decodePart(m.memory(at, c.memory), packed[:size], skip)
		} else {
			fits = c.encodePart(packed[:size], m.memory(at, c.memory), skip)
		}
		m.unfit = m.unfit || !fits
		packed = packed[size:]
	}
}
