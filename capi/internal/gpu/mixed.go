package gpu

import (
	"os"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// pageSize is the least there is. No page holds both host and device memory.
const pageSize = 4 << 10

func pageOf(address uintptr) uintptr { return address / pageSize }

// mayMix reports whether b's displacements may be addresses, or their differences, and so
// reach both host and device memory. Collectives and partitions move Base off MPI_BOTTOM,
// but only within the program's arrays, which is by less than the highest address.
func mayMix(b datatype.DeviceBuffer, fromBottom bool) bool {
	const farApart = 1 << 32
	shape, base := datatype.Buffer{Count: b.Count, Type: b.Type}, int(b.Base)
	low, high := shape.Span()
	return fromBottom && max(base, -base) < high || !shape.IsWireForm() && int64(high-low) >= farApart
}

// firstOnDevice returns an address of b's data that is on a device, if there is one.
func firstOnDevice(b datatype.DeviceBuffer, fromBottom bool) (address uintptr, found bool) {
	try := func(at uintptr) {
		if !found && pageOf(at) != pageOf(address) {
			address, found = at, driver.Holds(at)
		}
	}
	shape, mixed := datatype.Buffer{Count: b.Count, Type: b.Type}, mayMix(b, fromBottom)
	low, high := shape.Span()
	if low >= high {
		return 0, false
	}
	if try(b.Base + uintptr(low)); !shape.IsWireForm() {
		try(b.Base + uintptr(high-1))
	}
	if !found && mixed {
		b.Sample(pageSize, chunkSize, try)
	}
	return address, found
}

// isReadable tells a host array that adjoins a device's from an overrun. It has the kernel try the address.
func isReadable(address uintptr) bool {
	out, in, err := os.Pipe()
	if err == nil {
		defer out.Close()
		defer in.Close()
		_, err = in.Write(bytesAt(address, 1))
	}
	return err == nil
}
