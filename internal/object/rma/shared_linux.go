package rma

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A segment is an anonymous file, so it needs no /dev/shm and leaves nothing
// behind. Other processes open it through its maker's entry in /proc.
const canMap = true

// label is unique, and keeps unlike architectures apart.
func (n segmentName) label() string { return fmt.Sprintf("navette-%s-%x", runtime.GOARCH, n.nonce) }

func (s *segment) create(size int) error {
	memory, file, handle, err := sharedmem.Create(s.name.label(), size)
	if s.file, s.name.descriptor = file, -int64(handle); file != nil {
		s.name.descriptor = int64(file.Fd())
	}
	return s.use(memory, err)
}

func (s *segment) open(size int) error {
	if s.name.descriptor < 0 {
		return s.use(sharedmem.Attach(sharedmem.Handle(-s.name.descriptor), size))
	}
	path := fmt.Sprintf("/proc/%d/fd/%d", s.name.process, s.name.descriptor)
	link, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if link != "/memfd:"+s.name.label()+" (deleted)" {
		return fmt.Errorf("%s is %s", path, link)
	}
	file, err := resource.Open(func() (*os.File, error) { return os.OpenFile(path, os.O_RDWR, 0) })
	if err != nil {
		return resource.Explain(err)
	}
	defer file.Close() //nolint:errcheck // only mapped
	return s.use(sharedmem.Map(file, size))
}

func (s *segment) use(memory sharedmem.Memory, err error) error {
	s.bytes, s.mapped, s.release = memory.Bytes, err == nil, memory.Unmap
	return err
}

func hasEnded(process int) bool { return errors.Is(unix.Kill(process, 0), unix.ESRCH) }

// allocatable returns the most bytes that an allocation could get. More would
// end the process, at once or on first use, where an error is wanted.
func allocatable() int64 {
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host)                                                                            // it fails only on a bad address
	return int64(min((uint64(host.Totalram)+uint64(host.Totalswap))*uint64(host.Unit), math.MaxInt/2)) //nolint:unconvert // the fields have 32 bits on some systems
}
