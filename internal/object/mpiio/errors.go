package mpiio

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"syscall"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// maxOffset leaves room in an int for the sums that locate data.
const maxOffset = math.MaxInt / 2

var errTooFar = fault.New(fault.Arg, "the access reaches past byte %d, the last that this host can address", maxOffset)

func errDirectory(name string) error { return fault.New(fault.BadFile, "%s is a directory", name) }

func (f *File) errEnded(moved, wanted int) error {
	return fault.New(fault.IO, "%s ends after %d of the %d bytes to be read: %w", f.name, moved, wanted, io.EOF)
}

var classes = []struct {
	cause error
	class fault.Class
}{
	{fs.ErrNotExist, fault.NoSuchFile},
	{fs.ErrExist, fault.FileExists},
	{fs.ErrPermission, fault.Access},
	{syscall.ENOSPC, fault.NoSpace},
	{syscall.EDQUOT, fault.Quota},
	{syscall.EROFS, fault.ReadOnly},
	{syscall.ETXTBSY, fault.FileInUse},
	{syscall.EBUSY, fault.FileInUse},
	{syscall.ENAMETOOLONG, fault.BadFile},
	{syscall.ENOTDIR, fault.BadFile},
	{syscall.EISDIR, fault.BadFile},
	{syscall.ELOOP, fault.BadFile},
}

// classified gives an error of the system its class. It returns nil for nil.
func classified(err error) error {
	if err == nil || fault.ClassOf(err) != fault.Other {
		return err
	}
	for _, known := range classes {
		if errors.Is(err, known.cause) {
			return fault.New(known.class, "%w", err)
		}
	}
	return fault.New(fault.IO, "%w", err)
}
