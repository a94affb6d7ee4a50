package window

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// A segment is an anonymous file, so it needs no /dev/shm and leaves nothing
// behind. Other processes open it through its maker's entry in /proc.
const canMap = true

// label is unique, and keeps unlike architectures apart.
func (n segmentName) label() string { return fmt.Sprintf("navette-%s-%x", runtime.GOARCH, n.nonce) }

func (s *segment) create(size int) error {
	descriptor, err := unix.MemfdCreate(s.name.label(), unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(descriptor), "shared memory")
	if err = file.Truncate(int64(size)); err == nil {
		err = s.mapFile(file, size)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	s.file, s.name.descriptor = file, int64(descriptor)
	return nil
}

func (s *segment) open(size int) error {
	path := fmt.Sprintf("/proc/%d/fd/%d", s.name.process, s.name.descriptor)
	link, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if link != "/memfd:"+s.name.label()+" (deleted)" {
		return fmt.Errorf("%s is %s", path, link)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only mapped
	return s.mapFile(file, size)
}

func (s *segment) mapFile(file *os.File, size int) (err error) {
	s.bytes, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	s.mapped = err == nil
	return err
}

func (s *segment) unmap() error { return unix.Munmap(s.bytes) }

func hasEnded(process int) bool { return errors.Is(unix.Kill(process, 0), unix.ESRCH) }

// allocatable returns the most bytes that an allocation could get. More would
// end the process, at once or on first use, where an error is wanted.
func allocatable() int64 {
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host)                                                                            // it fails only on a bad address
	return int64(min((uint64(host.Totalram)+uint64(host.Totalswap))*uint64(host.Unit), math.MaxInt/2)) //nolint:unconvert // the fields have 32 bits on some systems
}
