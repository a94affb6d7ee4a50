package sharedmem

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// Memory is one process's mapping.
type Memory struct {
	Bytes   []byte
	segment []byte // all of a System V segment, whose end holds its handle
}

// A Handle names a System V segment: its id, and above that a random tag, since
// the id means another segment in another namespace. It is positive.
type Handle int64

const handleSize = 8

// Create returns zeroed memory, and either a file for Map, which the caller
// closes, or a handle for Attach, which lasts while any process has the memory.
func Create(label string, size int) (Memory, *os.File, Handle, error) {
	file, err := createFile(label, size)
	if err == nil {
		m, err := Map(file, size)
		if err != nil {
			return m, nil, 0, errors.Join(err, file.Close())
		}
		return m, file, 0, nil
	}
	m, handle, second := createSegment(size)
	if second != nil {
		return m, nil, 0, resource.Exhausted(fmt.Errorf("%w; System V shared memory cannot be had either: %w", err, second))
	}
	return m, nil, handle, nil
}

// createFile seals the file, so that no truncation can turn an access into SIGBUS.
func createFile(label string, size int) (*os.File, error) {
	// Going beyond the limit raises SIGXFSZ, which kills a C program.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && limit.Cur < uint64(size) {
		return nil, fmt.Errorf("shared memory of %d bytes exceeds the limit of %d on the size of a file; raise ulimit -f", size, limit.Cur)
	}
	descriptor, err := unix.MemfdCreate(label, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", resource.Explain(err))
	}
	file := os.NewFile(uintptr(descriptor), "shared memory")
	if err = file.Truncate(int64(size)); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Map maps a file from Create, which may be closed afterwards.
func Map(file *os.File, size int) (Memory, error) {
	if stat, err := file.Stat(); err != nil || stat.Size() != int64(size) {
		return Memory{}, errors.Join(errors.New("the shared memory has the wrong size"), err)
	}
	bytes, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return Memory{Bytes: bytes}, explainMapping(err, size)
}

func explainMapping(err error, size int) error {
	if errors.Is(err, unix.ENOMEM) {
		return resource.Exhausted(fmt.Errorf("mapping %d bytes of shared memory: %w; raise ulimit -v or vm.max_map_count", size, err))
	}
	return os.NewSyscallError("mapping shared memory", err)
}

func createSegment(size int) (Memory, Handle, error) {
	const ownerOnly, noReserve = 0o600, 0o10000 // like a memory file, it takes pages as they are touched
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, size+handleSize, ownerOnly|noReserve)
	if err != nil {
		return Memory{}, 0, fmt.Errorf("%w (see kernel.shmmni, shmmax and shmall)", err)
	}
	segment, err := unix.SysvShmAttach(id, 0, 0)
	// Linux lets others attach to a removed segment while anybody has it.
	_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	if err != nil {
		return Memory{}, 0, explainMapping(err, size)
	}
	handle := Handle(1+rand.Int64N(math.MaxInt32))<<32 | Handle(id)
	binary.NativeEndian.PutUint64(segment[size:], uint64(handle))
	return Memory{segment[:size:size], segment}, handle, nil
}

// Attach maps the segment that Create has named.
func Attach(handle Handle, size int) (Memory, error) {
	segment, err := unix.SysvShmAttach(int(int32(handle)), 0, 0)
	switch {
	case errors.Is(err, unix.ENOMEM):
		return Memory{}, explainMapping(err, size)
	case err != nil:
	case len(segment) == size+handleSize && binary.NativeEndian.Uint64(segment[size:]) == uint64(handle):
		return Memory{segment[:size:size], segment}, nil
	default:
		_ = unix.SysvShmDetach(segment) // it is somebody else's
	}
	return Memory{}, errors.New("its System V shared memory is gone, or in another IPC namespace; with a higher ulimit -f and -n it would need none")
}

// Unmap ends the mapping, if there is one.
func (m Memory) Unmap() error {
	switch {
	case m.segment != nil:
		return unix.SysvShmDetach(m.segment)
	case m.Bytes != nil:
		return unix.Munmap(m.Bytes)
	}
	return nil
}
