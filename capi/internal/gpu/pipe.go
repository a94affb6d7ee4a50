package gpu

import (
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// depth is how many chunks a pipe has at once.
const depth = 4

// A pipe moves a buffer through chunks. One that loads has the device run ahead of the
// pieces that it is asked for, and one that stores leaves the device to follow.
type pipe struct {
	buffer  datatype.DeviceBuffer
	end     int
	stores  bool
	context *context
	recent  Allocation
	chunks  []*chunk // that the device has been given, oldest first
	filling *chunk
}

func (device) Open(b datatype.DeviceBuffer, end int, store bool) datatype.Pipe {
	address, found := firstOnDevice(b, true)
	if !found {
		return nil
	}
	p := &pipe{buffer: b, end: end, stores: store}
	if p.roomAt(address) == 0 {
		failOutside(address)
	}
	p.context = contextOf(p.recent)
	return p
}

func (d device) Move(b datatype.DeviceBuffer, packed []byte, offset int, store bool) bool {
	p := d.Open(b, offset+len(packed), store)
	if p != nil {
		p.Move(packed, offset)
		p.Close()
	}
	return p != nil
}

func (p *pipe) Move(packed []byte, offset int) {
	for len(packed) > 0 {
		var moved int
		if p.stores {
			moved = p.store(packed, offset)
		} else {
			moved = p.load(packed, offset)
		}
		packed, offset = packed[moved:], offset+moved
	}
	if p.stores && chunksAreScarce() {
		p.Close()
	}
}

func (p *pipe) Close() {
	p.flush()
	for len(p.chunks) > 0 {
		p.dropOldest()
	}
}

func (p *pipe) dropOldest() {
	p.chunks[0].giveBack()
	p.chunks = append(p.chunks[:0], p.chunks[1:]...)
}

// load fills the start of packed.
func (p *pipe) load(packed []byte, offset int) int {
	for len(p.chunks) > 0 && (offset < p.chunks[0].from || offset >= p.chunks[0].to) {
		p.dropOldest()
	}
	if len(p.chunks) == 0 && chunksAreScarce() {
		p.fetch(offset, offset+len(packed))
	} else if len(p.chunks) == 0 {
		p.fetch(offset, p.end)
	}
	for len(p.chunks) < depth && p.chunks[len(p.chunks)-1].to < p.end && !chunksAreScarce() {
		p.fetch(p.chunks[len(p.chunks)-1].to, p.end)
	}
	k := p.chunks[0]
	k.wait()
	moved := copy(packed, k.memory[offset-k.from:k.to-k.from])
	if offset+moved == k.to {
		p.dropOldest()
	}
	return moved
}

func (p *pipe) fetch(from, limit int) {
	k := p.context.borrow()
	k.from, k.to = from, min(from+chunkSize, limit)
	p.start(k)
}

// store takes the start of packed.
func (p *pipe) store(packed []byte, offset int) int {
	if p.filling != nil && p.filling.to != offset {
		p.flush()
	}
	if p.filling == nil {
		if len(p.chunks) == depth {
			p.dropOldest()
		}
		p.filling = p.context.borrow()
		p.filling.from, p.filling.to = offset, offset
	}
	k := p.filling
	moved := copy(k.memory[k.to-k.from:], packed)
	if k.to += moved; k.to-k.from == chunkSize {
		p.flush()
	}
	return moved
}

func (p *pipe) flush() {
	if p.filling != nil {
		p.start(p.filling)
		p.filling = nil
	}
}

// start has the device copy between k and the buffer.
func (p *pipe) start(k *chunk) {
	const maxPitch = math.MaxInt32
	p.chunks, k.busy = append(p.chunks, k), true
	p.buffer.Rows(k.from, k.to, func(r datatype.Rows) {
		if r.Count > 1 && r.Width <= r.Stride && r.Stride <= maxPitch && p.roomAt(r.Address) >= (r.Count-1)*r.Stride+r.Width {
			count(&BytesStaged, r.Count*r.Width)
			driver.EnqueueRows(k.stream, r, k.at(r.Position), p.stores)
			return
		}
		for i := range r.Count {
			p.startRow(k, r.Row(i))
		}
	})
}

// startRow cuts a row where it goes on into a neighbouring allocation.
func (p *pipe) startRow(k *chunk, r datatype.Rows) {
	for r.Width > 0 {
		size := min(p.roomAt(r.Address), r.Width)
		if size == 0 {
			if !mayMix(p.buffer, true) || r.Address == p.recent.Base+uintptr(p.recent.Size) && !isReadable(r.Address) {
				failOutside(r.Address)
			}
			size = p.copyOnHost(k, r)
		} else if count(&BytesStaged, size); p.stores {
			driver.Enqueue(k.stream, r.Address, k.at(r.Position), size)
		} else {
			driver.Enqueue(k.stream, k.at(r.Position), r.Address, size)
		}
		r.Address, r.Position, r.Width = r.Address+uintptr(size), r.Position+size, r.Width-size
	}
}

// copyOnHost copies the start of a row, which is host memory, and returns its length.
func (p *pipe) copyOnHost(k *chunk, r datatype.Rows) int {
	for last := r.Address + uintptr(r.Width-1); pageOf(last) != pageOf(r.Address) && p.roomAt(last) > 0; {
		r.Width, last = int(p.recent.Base-r.Address), p.recent.Base-1
	}
	row, packed := bytesAt(r.Address, r.Width), k.memory[r.Position-k.from:]
	if p.stores {
		return copy(row, packed)
	}
	return copy(packed, row)
}

func bytesAt(address uintptr, size int) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

// roomAt is that of the allocation at an address, or 0 in host memory.
func (p *pipe) roomAt(address uintptr) int {
	if p.recent.roomAt(address) == 0 {
		if a, found := driver.Find(address); found {
			p.recent = a
		}
	}
	return p.recent.roomAt(address)
}

func failOutside(address uintptr) {
	Fail(fault.New(fault.Buffer, "a buffer in device memory runs on to %#x, which no device allocation holds: "+
		"check the count and the datatype, and use addresses with MPI_BOTTOM to mix host and device memory", address))
}
