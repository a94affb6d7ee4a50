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

const handleSize = 8

// Create returns zeroed memory, and the grant for others, which the caller closes.
func Create(label string, size int) (Memory, Grant, error) {
	file, err := createFile(label, size)
	if err == nil {
		m, err := mapFile(file, size)
		if err != nil {
			return m, Grant{}, errors.Join(err, file.Close())
		}
		return m, Grant{File: file}, nil
	}
	m, handle, second := createSegment(size)
	if second != nil {
		return m, Grant{}, resource.Exhausted(fmt.Errorf("%w; System V shared memory cannot be had either: %w", err, second))
	}
	return m, Grant{Handle: handle}, nil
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

// Map maps the memory. The grant may be closed afterwards.
func (g Grant) Map(size int) (Memory, error) {
	if g.File == nil {
		return attach(g.Handle, size)
	}
	return mapFile(g.File, size)
}

// Open maps the memory that a process has made with a label, given the Number of its open grant.
func Open(process int, number int64, label string, size int) (Memory, error) {
	if number < 0 {
		return attach(Handle(-number), size)
	}
	path := fmt.Sprintf("/proc/%d/fd/%d", process, number)
	link, err := os.Readlink(path)
	if err != nil {
		return Memory{}, err
	}
	if link != "/memfd:"+label+" (deleted)" {
		return Memory{}, fmt.Errorf("%s is %s", path, link)
	}
	file, err := resource.Open(func() (*os.File, error) { return os.OpenFile(path, os.O_RDWR, 0) })
	if err != nil {
		return Memory{}, resource.Explain(err)
	}
	defer file.Close() //nolint:errcheck // only mapped
	return mapFile(file, size)
}

func mapFile(file *os.File, size int) (Memory, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil || stat.Size != int64(size) {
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
	return Memory{segment[:size:size], true}, handle, nil
}

func attach(handle Handle, size int) (Memory, error) {
	segment, err := unix.SysvShmAttach(int(int32(handle)), 0, 0)
	switch {
	case errors.Is(err, unix.ENOMEM):
		return Memory{}, explainMapping(err, size)
	case err != nil:
	case len(segment) == size+handleSize && binary.NativeEndian.Uint64(segment[size:]) == uint64(handle):
		return Memory{segment[:size:size], true}, nil
	default:
		_ = unix.SysvShmDetach(segment) // it is somebody else's
	}
	return Memory{}, errors.New("its System V shared memory is gone, or in another IPC namespace; with a higher ulimit -f and -n it would need none")
}

// Unmap ends the mapping, if there is one.
func (m Memory) Unmap() error {
	switch {
	case m.segment:
		return unix.SysvShmDetach(m.Bytes)
	case m.Bytes != nil:
		return unix.Munmap(m.Bytes)
	}
	return nil
}
