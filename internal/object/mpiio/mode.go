package mpiio

import (
	"math/bits"
	"os"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Mode is a set of flags for Open, numbered as in the standard's ABI.
type Mode int

// The flags.
const (
	Append Mode = 1 << iota
	Create
	DeleteOnClose
	Exclusive
	ReadOnly
	ReadWrite
	Sequential
	UniqueOpen
	WriteOnly
	StandardModes      = 1<<iota - 1
	Truncate      Mode = 1 << 16 // not the standard's
)

// ErrUnknownFlags is the error for a mode that has some.
func (m Mode) ErrUnknownFlags() error {
	return fault.New(fault.Amode, "the mode %#x has flags that are not for files", int(m))
}

func (m Mode) check() error {
	switch {
	case m&^(StandardModes|Truncate) != 0:
		return m.ErrUnknownFlags()
	case bits.OnesCount(uint(m&(ReadOnly|ReadWrite|WriteOnly))) != 1:
		return fault.New(fault.Amode, "the mode must be exactly one of read-only, write-only and read-write")
	case m&ReadOnly != 0 && m&(Create|Exclusive) != 0:
		return fault.New(fault.Amode, "a file cannot be created read-only")
	case m&ReadOnly != 0 && m&Truncate != 0:
		return fault.New(fault.Amode, "a read-only file cannot be truncated")
	case m&ReadWrite != 0 && m&Sequential != 0:
		return fault.New(fault.Amode, "a sequential file is either read or written, not both")
	}
	return nil
}

func (m Mode) flags() int {
	switch {
	case m&ReadOnly != 0:
		return os.O_RDONLY
	case m&WriteOnly != 0:
		return os.O_WRONLY
	}
	return os.O_RDWR
}

func (m Mode) allows(write bool) error {
	switch {
	case write && m&ReadOnly != 0:
		return fault.New(fault.ReadOnly, "the file was opened read-only")
	case !write && m&WriteOnly != 0:
		return fault.New(fault.Access, "the file was opened write-only")
	}
	return nil
}

func (m Mode) allowsSeeking() error {
	if m&Sequential != 0 {
		return fault.New(fault.UnsupportedOperation, "the file was opened as sequential: use the shared and ordered reads and writes")
	}
	return nil
}
