// Package gpu lets a C program's buffers lie in CUDA device or managed memory. It finds out
// which do, and is their datatype.Device. docs/internals/devices.md has the design.
package gpu

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Driver is the CUDA driver, for any goroutine. A failure that it does not return ends the job.
type Driver interface {
	// Loaded reports whether the program has loaded the driver. Usable loads it, if need be.
	Loaded() bool
	Usable() bool

	// Holds reports whether an address is device or managed memory. Only Holds and the
	// methods above may be called before it has said so of some address.
	Holds(address uintptr) bool
	Find(address uintptr) (a Allocation, found bool)

	NewStream(c Context) Stream
	AllocatePinned(c Context, size int) []byte
	// These return before the copy is done. Packed is pinned.
	Enqueue(s Stream, to, from uintptr, size int)
	EnqueueRows(s Stream, r datatype.Rows, packed uintptr, store bool)
	Wait(s Stream)

	Export(a Allocation) (h Handle, ok bool)
	Import(c Context, h Handle) (base uintptr) // 0 if it cannot
	Unmap(c Context, base uintptr)
}

// A Context keeps its Handle when its device is reset, which ends all that was made in it, but not its ID.
type Context struct {
	Handle uintptr
	ID     uint64
}

// A Stream does copies in order.
type Stream struct {
	Context Context
	Handle  uintptr
}

// A Handle names an allocation to other processes.
type Handle [64]byte

// An Allocation is device or managed memory.
type Allocation struct {
	Base      uintptr
	Size      int
	ID        uint64 // never reused
	Context   Context
	Shareable bool // it can be exported
}

// roomAt returns the bytes from an address to a's end, or 0 if a does not hold it.
func (a Allocation) roomAt(address uintptr) int {
	if address-a.Base >= uintptr(a.Size) {
		return 0
	}
	return a.Size - int(address-a.Base)
}

// A Watch is struct navette_watch. While *Loads equals Seen, the program has not loaded the driver.
type Watch struct {
	Loads *uint64
	Seen  uint64
}

var (
	driver Driver
	watch  = &Watch{Loads: new(uint64)}

	// Fail ends the job.
	Fail func(error)
)

// Attach comes before any call.
func Attach(d Driver, w *Watch) { driver, watch = d, w }

// Possible is false unless some buffer may be on a device. It is all that other programs pay.
func Possible() bool { return *watch.Loads != watch.Seen }

// Loaded reports whether the program has loaded a driver that is Usable.
func Loaded() bool { return Possible() && driver.Loaded() && driver.Usable() }

// Usable reports whether this host has a driver with which device buffers work. It loads that.
func Usable() bool { return driver != nil && driver.Usable() }

// Holds reports whether an address is on a device.
func Holds(address uintptr) bool { return Possible() && driver.Holds(address) }

// Locate returns b, with the twin of its type if any of its data is on a device.
func Locate(b datatype.Buffer) datatype.Buffer { return locate(b, b.Base == nil) }

// LocateFromBottom is Locate for a buffer whose Base is an offset from MPI_BOTTOM.
func LocateFromBottom(b datatype.Buffer) datatype.Buffer { return locate(b, true) }

func locate(b datatype.Buffer, fromBottom bool) datatype.Buffer {
	if Possible() && b.Type != nil && b.Type.Committed() && b.Count > 0 {
		if _, found := firstOnDevice(datatype.DeviceBuffer{Base: uintptr(b.Base), Count: b.Count, Type: b.Type}, fromBottom); found {
			b.Type = b.Type.On(device{})
		}
	}
	return b
}

// These count for the tool interface.
var (
	Copies      atomic.Uint64 // commands to the driver
	BytesStaged atomic.Uint64 // between a device and pinned memory
	BytesDirect atomic.Uint64 // from device to device
)

func count(bytes *atomic.Uint64, size int) {
	Copies.Add(1)
	bytes.Add(uint64(size))
}

// device is all of the process's devices, which share one space of addresses.
type device struct{}
