package datatype

import "unsafe"

// A Device is memory that the host cannot address, such as a GPU's. A buffer there has a
// type from On, for which Bytes always fails, so that all its data goes through Pack and Unpack.
// Scratch of such a type is host memory, so each method first finds out where the buffer is,
// and does nothing unless some of it is on the device.
type Device interface {
	// Move copies between packed, which it does not keep, and b's wire form from offset on.
	Move(b DeviceBuffer, packed []byte, offset int, store bool) bool
	// Open returns a pipe for b's wire form up to end, or nil.
	Open(b DeviceBuffer, end int, store bool) Pipe
	// Copy copies within the device.
	Copy(to, from uintptr, size int) bool

	// Export returns a key with which another process of this host may Push to the memory, or nil.
	Export(address uintptr, size int) (key []byte)
	Push(key []byte, from uintptr, size int) bool
}

// A Pipe is Pack or Unpack for a stream of pieces, during which the device copies too.
type Pipe interface {
	Move(packed []byte, offset int)
	// Close returns once the device has done with the buffer.
	Close()
}

// A DeviceBuffer is a Buffer as its Device sees it. Only Verbatim types reach a Device.
type DeviceBuffer struct {
	Base  uintptr
	Count int
	Type  *Type
}

// A residence says of which type another is the twin, and on which device.
type residence struct {
	device   Device
	host     *Type
	verbatim bool
}

// On returns t's twin for buffers on d, which is the same device in every call.
func (t *Type) On(d Device) *Type {
	if t.residence != nil {
		return t
	}
	if t.twin.Load() == nil {
		twin, _ := Dup(t) // cannot overflow, as t did not
		twin.name, twin.wireUpTo, twin.residence = t.name, 0, &residence{d, t, t.Verbatim()}
		t.twin.CompareAndSwap(nil, twin.Commit())
	}
	return t.twin.Load()
}

// OnHost undoes On.
func (t *Type) OnHost() *Type {
	if t.residence != nil {
		return t.residence.host
	}
	return t
}

// OnDevice reports whether b's type comes from On.
func (b Buffer) OnDevice() bool { return b.Type != nil && b.Type.residence != nil }

func (b Buffer) asDeviceSeesIt() DeviceBuffer {
	return DeviceBuffer{uintptr(b.Base), b.Count, b.Type.residence.host}
}

// OpenPipe returns a pipe for b's wire form up to end, or nil if Pack and Unpack do as well.
func (b Buffer) OpenPipe(end int, store bool) Pipe {
	if !b.OnDevice() || !b.Type.residence.verbatim {
		return nil
	}
	return b.Type.residence.device.Open(b.asDeviceSeesIt(), end, store)
}

// deviceRun returns where b starts, if it is on a device, and in wire form there.
func (b Buffer) deviceRun() (d Device, address uintptr) {
	if !b.OnDevice() || b.Count > b.Type.residence.host.wireUpTo {
		return nil, 0
	}
	return b.Type.residence.device, uintptr(b.Base) + uintptr(b.Type.wire.offset)
}

// Export returns a key with which another process of this host may Push to b's first bytes, or nil.
func (b Buffer) Export(size int) (key []byte) {
	if d, address := b.deviceRun(); d != nil {
		return d.Export(address, size)
	}
	return nil
}

// Push copies b's first bytes from device to device, and reports whether it could.
func (b Buffer) Push(key []byte, size int) bool {
	d, address := b.deviceRun()
	return d != nil && d.Push(key, address, size)
}

// moveOnDevice is Pack or Unpack, unless it returns false.
func (b Buffer) moveOnDevice(packed []byte, offset int, store bool) bool {
	if len(packed) == 0 {
		return true
	}
	r := b.Type.residence
	if r.verbatim {
		return r.device.Move(b.asDeviceSeesIt(), unescaped(packed), offset, store)
	}
	return convertOnDevice(r.device, b.asDeviceSeesIt(), unescaped(packed), offset, store)
}

// unescaped hides b from escape analysis, which would otherwise move to the heap all that is
// ever packed into. That is sound while nobody keeps the result.
func unescaped(b []byte) []byte {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), len(b))
}

// convertOnDevice serves the types with long double, one run at a time.
func convertOnDevice(d Device, b DeviceBuffer, packed []byte, offset int, store bool) bool {
	move := func(address uintptr, bytes []byte, store bool) {
		if !d.Move(DeviceBuffer{address, len(bytes), Byte}, bytes, 0, store) {
			m := mover{base: *(*unsafe.Pointer)(unsafe.Pointer(&address)), unpack: store}
			m.copy(0, bytes)
		}
	}
	w := rowWalker{low: offset, high: offset + len(packed)}
	w.emit = func(r Rows) {
		for i := range r.Count {
			row := r.Row(i)
			move(row.Address, packed[row.Position-offset:][:row.Width], store)
		}
	}
	w.convert = func(c codec, address uintptr, position, from, to int) {
		first, end := from/c.packed, (to+c.packed-1)/c.packed
		scalars := make([]byte, (end-first)*c.memory)
		address += uintptr(first * c.memory)
		move(address, scalars, false) // also to store, since a piece may hold part of one
		m := mover{base: unsafe.Pointer(&scalars[0]), unpack: store}
		if m.convert(c, 0, packed[position+from-offset:][:to-from], from%c.packed); store {
			move(address, scalars, true)
		}
	}
	w.instances(b)
	return true
}

// copyWithDevice is Copy where neither buffer has Bytes, and one is on a device.
func copyWithDevice(dst, src Buffer, size int) error {
	const mostStaged = 4 << 20
	d, to := dst.deviceRun()
	if other, from := src.deviceRun(); size == 0 || d != nil && other != nil && d.Copy(to, from, size) {
		return nil
	}
	return copyThrough(make([]byte, min(size, mostStaged)), dst, src, size)
}
