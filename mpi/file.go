package mpi

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/object/info"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

// The classes of error that only files give.
var (
	ErrAccess               error = fault.Access               // permission is denied, or the file is write-only
	ErrAmode                error = fault.Amode                // a FileMode contradicts itself
	ErrBadFile              error = fault.BadFile              // a name cannot be that of a file
	ErrFile                 error = fault.File                 // a file is closed
	ErrFileExists           error = fault.FileExists           // ModeExclusive has found a file
	ErrFileInUse            error = fault.FileInUse            // the system says that a file is busy
	ErrIO                   error = fault.IO                   // any other failure of a file, or a view that is out of order
	ErrNoSpace              error = fault.NoSpace              // the disk is full
	ErrNoSuchFile           error = fault.NoSuchFile           // a file does not exist
	ErrQuota                error = fault.Quota                // the user's quota is used up
	ErrReadOnly             error = fault.ReadOnly             // a file or its file system is read-only
	ErrUnsupportedOperation error = fault.UnsupportedOperation // a sequential file cannot do that
)

// FileMode is a set of flags for [Comm.FileOpen]. It has exactly one of ModeReadOnly,
// ModeWriteOnly and ModeReadWrite.
type FileMode int

// The flags.
const (
	ModeReadOnly      FileMode = FileMode(mpiio.ReadOnly)
	ModeWriteOnly     FileMode = FileMode(mpiio.WriteOnly)
	ModeReadWrite     FileMode = FileMode(mpiio.ReadWrite)
	ModeCreate        FileMode = FileMode(mpiio.Create)        // if it does not exist; one that does keeps its contents
	ModeTruncate      FileMode = FileMode(mpiio.Truncate)      // it is emptied, once all ranks have opened it
	ModeExclusive     FileMode = FileMode(mpiio.Exclusive)     // with ModeCreate: it must not exist
	ModeAppend        FileMode = FileMode(mpiio.Append)        // the pointers start at the end
	ModeDeleteOnClose FileMode = FileMode(mpiio.DeleteOnClose) // a scratch file
	ModeUniqueOpen    FileMode = FileMode(mpiio.UniqueOpen)    // it is not open elsewhere meanwhile
	ModeSequential    FileMode = FileMode(mpiio.Sequential)    // only the shared pointer is used
)

// A File is a file that the ranks of a communicator have opened together.
//
// Offsets count the elements of the rank's view: bytes, until [File.SetView] is
// called. Reads and writes go to an explicit offset (At), to the rank's own pointer,
// or to a pointer that all share (Shared, Ordered). Those named All or Ordered are
// collective: if one fails on any rank, it fails on all.
//
// A read that meets the end of the file fails with an error that wraps [io.EOF], and
// Status.Count says how many elements it got. A collective write fails with ErrArg if
// it gives a byte two values, unless the file is in atomic mode.
type File struct {
	file *mpiio.File
	comm *Comm
}

// FileOpen opens a file. All ranks call it, with the same mode and hints. It fails
// with ErrNotSame unless they all see the same file.
func (c *Comm) FileOpen(name string, mode FileMode, hints ...Info) (*File, error) {
	if c.watched() {
		defer c.enterConstructor("FileOpen").Leave()
	}
	spec := mpiio.Spec{Name: name, Mode: mpiio.Mode(mode), Representation: mpiio.Internal, Strict: true}
	spec.Hints, spec.Refusal = joinHints(hints)
	opened, err := mpiio.Open(c.comm, spec)
	if err != nil {
		return nil, c.failed("FileOpen", err)
	}
	return &File{opened, wrap(opened.Comm())}, nil
}

// do shows a call to tools, and names it in any error.
func (f *File) do(call string, b datatype.Buffer, run func() error) (err error) {
	if f.comm.watched() {
		defer f.comm.enter(call, hook.File, b, hook.None, hook.None, &err).Leave()
	}
	if err == nil {
		err = run()
	}
	return f.comm.failed(call, err)
}

func (f *File) manage(call string, run func() error) error { return f.do(call, datatype.Buffer{}, run) }

func (f *File) queryInt64(call string, run func() (int, error)) (int64, error) {
	var figure int
	err := f.manage(call, func() (err error) {
		figure, err = run()
		return err
	})
	return int64(figure), err
}

// Close puts the data on the disk and closes the file. All ranks call it. If any
// write has failed on any rank, Close fails on all.
func (f *File) Close() error { return f.manage("File.Close", f.file.Close) }

// Sync puts what all ranks have written on the disk. All ranks call it.
func (f *File) Sync() error { return f.manage("File.Sync", f.file.Sync) }

// Size returns the bytes in the file.
func (f *File) Size() (int64, error) { return f.queryInt64("File.Size", f.file.Size) }

// SetSize cuts or extends the file to so many bytes. All ranks call it, with the same size.
func (f *File) SetSize(size int64) error {
	return f.manage("File.SetSize", func() error { return f.file.SetSize(size) })
}

// Preallocate reserves room on the disk for the first size bytes, and extends the
// file if it has fewer. All ranks call it, with the same size.
func (f *File) Preallocate(size int64) error {
	return f.manage("File.Preallocate", func() error { return f.file.Preallocate(size) })
}

// Atomicity reports whether the file is in atomic mode.
func (f *File) Atomicity() bool { return f.file.Atomic() }

// SetAtomicity turns atomic mode on or off. In it, accesses that overlap happen one
// after the other. All ranks call it, with the same value.
func (f *File) SetAtomicity(atomic bool) error {
	return f.manage("File.SetAtomicity", func() error { return f.file.SetAtomic(atomic) })
}

// Seek moves this rank's pointer, as [io.Seeker] does, but counts the view's elements.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	return f.queryInt64("File.Seek", func() (int, error) { return f.file.SeekOwn(offset, mpiio.Whence(whence)) })
}

// SeekShared is Seek for the shared pointer. All ranks call it, with the same arguments.
func (f *File) SeekShared(offset int64, whence int) (int64, error) {
	return f.queryInt64("File.SeekShared", func() (int, error) { return f.file.SeekShared(offset, mpiio.Whence(whence)) })
}

// Position returns the offset of this rank's pointer.
func (f *File) Position() (int64, error) { return f.queryInt64("File.Position", f.file.Position) }

// PositionShared returns the offset of the shared pointer.
func (f *File) PositionShared() (int64, error) {
	return f.queryInt64("File.PositionShared", f.file.SharedPosition)
}

// ByteOffset returns where in the file the view's element at an offset starts.
func (f *File) ByteOffset(offset int64) (int64, error) {
	at, err := f.file.ByteOffset(offset)
	return at, f.comm.failed("File.ByteOffset", err)
}

// Mode returns the mode that the file was opened with.
func (f *File) Mode() FileMode { return FileMode(f.file.Mode()) }

// Group returns the ranks that opened the file.
func (f *File) Group() Group { return f.comm.Group() }

// Info returns the hints in force.
func (f *File) Info() Info { return f.file.Info() }

// SetInfo replaces the values of some hints, and ignores those that it does not know.
// All ranks call it, with the same hints.
func (f *File) SetInfo(hints Info) error {
	return f.manage("File.SetInfo", func() error { return f.file.SetInfo(info.FromMap(hints)) })
}
