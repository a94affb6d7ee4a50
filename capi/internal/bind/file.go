package bind

import (
	"cmp"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

type fileObject struct {
	*mpiio.File
	owner
}

var files = table[fileObject]{kind: fileKind}

// nullFile has the handler of calls without an open file, which new files inherit.
var nullFile = sync.OnceValue(func() *owner {
	o := &owner{attributed: attributed{handle: MPI_FILE_NULL}}
	o.onError.Store(errorHandlers.find(MPI_ERRORS_RETURN).retain())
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

func mpiFileOpen(c *communicator, name string, mode int, in hints) (handle, error) {
	spec := mpiio.Spec{Name: fileName(name), Mode: mpiio.Mode(mode) & mpiio.StandardModes, Hints: in, Representation: mpiio.Native}
	if spec.Mode != mpiio.Mode(mode) {
		spec.Refusal = fault.Breach(mpiio.Mode(mode).ErrUnknownFlags())
	}
	opened, err := mpiio.Open(c.Comm, spec)
	if err != nil {
		return 0, err
	}
	h, f := files.reserve()
	f.File, f.handle = opened, h
	f.onError.Store(nullFile().onError.Load().retain())
	return h, nil
}

func mpiFileClose(variable *handle) error {
	f, err := files.get(*variable)
	if err != nil {
		return err
	}
	err = f.Close()
	files.remove(*variable)
	f.onError.Load().release()
	*variable = MPI_FILE_NULL
	return f.blame(err)
}

func mpiFileDelete(name string, _ hints) error { return mpiio.Delete(fileName(name)) }

func mpiFileSync(f *fileObject) error                  { return f.Sync() }
func mpiFileGetSize(f *fileObject) (int, error)        { return f.Size() }
func mpiFileSetSize(f *fileObject, size int) error     { return f.SetSize(int64(size)) }
func mpiFilePreallocate(f *fileObject, size int) error { return f.Preallocate(int64(size)) }
func mpiFileGetAmode(f *fileObject) int                { return int(f.Mode()) }
func mpiFileGetAtomicity(f *fileObject) bool           { return f.Atomic() }
func mpiFileSetAtomicity(f *fileObject, on bool) error { return f.SetAtomic(on) }
func mpiFileGetGroup(f *fileObject) (handle, error)    { return groupHandle(f.Comm().Group(), nil) }
func mpiFileGetInfo(f *fileObject) (handle, error)     { return infoOf(f.Info()) }
func mpiFileSetInfo(f *fileObject, in hints) error     { return f.SetInfo(in, nil) }

func mpiFileSetView(f *fileObject, displacement int, element, tile handle, datarep string, in hints) error {
	view := mpiio.View{Displacement: int64(displacement)}
	etype, badElement := datatypes.get(element)
	filetype, badTile := datatypes.get(tile)
	representation, unknown := representationNamed(datarep)
	refusal := cmp.Or(badElement, badTile, unknown)
	if refusal == nil {
		view.Element, view.Tile, view.Representation = etype.Type, filetype.Type, representation
	}
	return f.SetView(view, in, refusal)
}

func mpiFileGetView(f *fileObject, datarep text) (displacement int, element, tile handle) {
	view := f.View()
	datarep.set(view.Representation.Name, MPI_MAX_DATAREP_STRING)
	element, _ = typeHandle(view.Element, nil)
	tile, _ = typeHandle(view.Tile, nil)
	return int(view.Displacement), element, tile
}

func mpiFileGetTypeExtent(f *fileObject, t *dataType) (int, error) { return f.Extent(t.Type) }

func mpiFileGetByteOffset(f *fileObject, index int) (int, error) {
	offset, err := f.ByteOffset(int64(index))
	return int(offset), err
}

func mpiFileGetPosition(f *fileObject) (int, error)       { return f.Position() }
func mpiFileGetPositionShared(f *fileObject) (int, error) { return f.SharedPosition() }

// whenceOf turns a bad value into one that package file refuses.
func whenceOf(whence int) mpiio.Whence {
	switch whence {
	case MPI_SEEK_SET:
		return mpiio.FromStart
	case MPI_SEEK_CUR:
		return mpiio.FromCurrent
	case MPI_SEEK_END:
		return mpiio.FromEnd
	}
	return -1
}

func mpiFileSeek(f *fileObject, distance, whence int) error {
	_, err := f.SeekOwn(int64(distance), whenceOf(whence))
	return err
}

func mpiFileSeekShared(f *fileObject, distance, whence int) error {
	_, err := f.SeekShared(int64(distance), whenceOf(whence))
	return err
}

// handlerOwner is for the calls that take MPI_FILE_NULL too.
func handlerOwner(h handle) (*owner, error) {
	if h != MPI_FILE_NULL && files.find(h) == nil {
		return nil, fileKind.invalid(h)
	}
	return findOwner(fileKind, h), nil
}

func mpiFileCreateErrhandler(function address) (handle, error) {
	return createErrorHandler(fileKind, function)
}

func mpiFileSetErrhandler(h handle, handler *errorHandler) error {
	owner, err := handlerOwner(h)
	if err != nil {
		return err
	}
	return owner.setErrorHandler(fileKind, handler)
}

func mpiFileGetErrhandler(h handle) (handle, error) {
	owner, err := handlerOwner(h)
	if err != nil {
		return 0, err
	}
	return owner.getErrorHandler(), nil
}

func mpiFileCallErrhandler(h handle, code int) error {
	_, err := handlerOwner(h)
	return cmp.Or(err, givenError(code, errRaisedByProgram))
}
