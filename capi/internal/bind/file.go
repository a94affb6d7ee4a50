package bind

import (
	"cmp"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

type File struct {
	*mpiio.File
	owner
	session *Session // that it comes from, if any
}

var Files = handle.Table[File]{Kind: handle.File}

// nullFile has the handler of calls without an open file, which new files inherit.
var nullFile = sync.OnceValue(func() *owner {
	o := &owner{attributed: attributed{Handle: abi.MPI_FILE_NULL}}
	o.onError.Store(Errhandlers.Find(abi.MPI_ERRORS_RETURN).retain())
	return o
})

// fileName drops the name of a file system, which programs written for ROMIO put first.
func fileName(name string) string {
	switch system, rest, found := strings.Cut(name, ":"); strings.ToLower(system) {
	case "ufs", "nfs", "lustre", "gpfs":
		if found {
			return rest
		}
	}
	return name
}

func FileOpen(c *Comm, name string, mode int, in Hints) (abi.Handle, error) {
	spec := mpiio.Spec{Name: fileName(name), Mode: mpiio.Mode(mode) & mpiio.StandardModes, Hints: in, Representation: mpiio.Native}
	if spec.Mode != mpiio.Mode(mode) {
		spec.Refusal = fault.Breach(mpiio.Mode(mode).ErrUnknownFlags())
	}
	opened, err := mpiio.Open(c.Comm, spec)
	if err != nil {
		return 0, err
	}
	h, f := Files.Reserve()
	f.File, f.Handle, f.session, f.vci = opened, h, c.session, c.vci
	f.onError.Store(nullFile().onError.Load().retain())
	return h, nil
}

func FileClose(variable *abi.Handle) error {
	f, err := Files.Get(*variable)
	if err != nil {
		return err
	}
	err = f.Close()
	Files.Remove(*variable)
	f.onError.Load().release()
	*variable = abi.MPI_FILE_NULL
	return f.withHandler(err)
}

func FileDelete(name string, _ Hints) error { return mpiio.Delete(fileName(name)) }

func FileSync(f *File) error                   { return f.Sync() }
func FileGetSize(f *File) (int, error)         { return f.Size() }
func FileSetSize(f *File, size int) error      { return f.SetSize(int64(size)) }
func FilePreallocate(f *File, size int) error  { return f.Preallocate(int64(size)) }
func FileGetAmode(f *File) int                 { return int(f.Mode()) }
func FileGetAtomicity(f *File) bool            { return f.Atomic() }
func FileSetAtomicity(f *File, on bool) error  { return f.SetAtomic(on) }
func FileGetGroup(f *File) (abi.Handle, error) { return groupHandle(f.Comm().Group(), nil) }
func FileSetInfo(f *File, in Hints) error      { return f.SetInfo(in, nil) }

func FileGetInfo(f *File) (abi.Handle, error) {
	pairs := f.Info()
	pairs[memoryKindsKey] = f.session.memoryKinds()
	return InfoOf(pairs)
}

func FileSetView(f *File, displacement int, element, tile abi.Handle, datarep string, in Hints) error {
	view := mpiio.View{Displacement: int64(displacement)}
	etype, badElement := Datatypes.Get(element)
	filetype, badTile := Datatypes.Get(tile)
	representation, unknown := representationNamed(datarep)
	refusal := cmp.Or(badElement, badTile, unknown)
	if refusal == nil {
		view.Element, view.Tile, view.Representation = etype.Type, filetype.Type, representation
	}
	return f.SetView(view, in, refusal)
}

func FileGetView(f *File, datarep cmem.Text) (displacement int, element, tile abi.Handle) {
	view := f.View()
	datarep.Set(view.Representation.Name, abi.MPI_MAX_DATAREP_STRING)
	element, _ = typeHandle(view.Element, nil)
	tile, _ = typeHandle(view.Tile, nil)
	return int(view.Displacement), element, tile
}

func FileGetTypeExtent(f *File, t *Datatype) (int, error) { return f.Extent(t.Type) }

func FileGetByteOffset(f *File, index int) (int, error) {
	offset, err := f.ByteOffset(int64(index))
	return int(offset), err
}

func FileGetPosition(f *File) (int, error)       { return f.Position() }
func FileGetPositionShared(f *File) (int, error) { return f.SharedPosition() }

// whenceOf turns a bad value into one that package mpiio refuses.
func whenceOf(whence int) mpiio.Whence {
	switch whence {
	case abi.MPI_SEEK_SET:
		return mpiio.FromStart
	case abi.MPI_SEEK_CUR:
		return mpiio.FromCurrent
	case abi.MPI_SEEK_END:
		return mpiio.FromEnd
	}
	return -1
}

func FileSeek(f *File, distance, whence int) error {
	_, err := f.SeekOwn(int64(distance), whenceOf(whence))
	return err
}

func FileSeekShared(f *File, distance, whence int) error {
	_, err := f.SeekShared(int64(distance), whenceOf(whence))
	return err
}

// handlerOwner is for the calls that take MPI_FILE_NULL too.
func handlerOwner(h abi.Handle) (*owner, error) {
	if h != abi.MPI_FILE_NULL && Files.Find(h) == nil {
		return nil, handle.File.Invalid(h)
	}
	return findOwner(handle.File, h), nil
}

func FileCreateErrhandler(function cmem.Address) (abi.Handle, error) {
	return createErrorHandler(handle.File, function)
}

func FileSetErrhandler(h abi.Handle, handler *Errhandler) error {
	owner, err := handlerOwner(h)
	if err != nil {
		return err
	}
	return owner.setErrorHandler(handle.File, handler)
}

func FileGetErrhandler(h abi.Handle) (abi.Handle, error) {
	owner, err := handlerOwner(h)
	if err != nil {
		return 0, err
	}
	return owner.getErrorHandler(), nil
}

func FileCallErrhandler(h abi.Handle, code int) error {
	_, err := handlerOwner(h)
	return cmp.Or(err, errcode.Given(code, errRaisedByProgram))
}

// The functions that read and write differ in an mpiio.Access, which the generator makes
// from their names and offsets. So these four implement them all.

// withBuffer leaves a bad buffer to package mpiio, which tells the other ranks of a collective.
func withBuffer(a *mpiio.Access, data RawBuffer) *mpiio.Access {
	a.Buffer, a.Refusal = data.Buffer()
	return a
}

func FileAccess(f *File, a *mpiio.Access, data RawBuffer, s Statuses) error {
	return s.report(f.Do(withBuffer(a, data)))
}

func FileIaccess(f *File, a *mpiio.Access, data RawBuffer) (abi.Handle, error) {
	h, r := f.newRequest()
	r.collective = a.Kind&mpiio.All != 0
	return issued(h, f.Start(&r.Request, withBuffer(a, data)))
}

func FileAccessBegin(f *File, a *mpiio.Access, data RawBuffer) error {
	return f.Begin(withBuffer(a, data))
}

func FileAccessEnd(f *File, a *mpiio.Access, _ cmem.Address, s Statuses) error {
	return s.report(f.End(a.Kind))
}
