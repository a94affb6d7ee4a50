package mpi

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

func (f *File) access[T any](call string, kind mpiio.Kind, offset int64, buf []T, layout []Datatype[T]) (s Status, err error) {
	a := mpiio.Access{Kind: kind, Index: offset}
	a.Buffer, a.Refusal = buffer(buf, layout)
	err = f.do(call, a.Buffer, func() error {
		s, err = unitRead[T](kind).status(f.file.Do(&a))
		return err
	})
	return s, err
}

func (f *File) write[T any](call string, kind mpiio.Kind, offset int64, buf []T, layout []Datatype[T]) error {
	_, err := f.access(call, kind|mpiio.Write, offset, buf, layout)
	return err
}

func (f *File) start[T any](call string, kind mpiio.Kind, offset int64, buf []T, layout []Datatype[T]) Request {
	a, record := mpiio.Access{Kind: kind, Index: offset}, new(engine.Request)
	a.Buffer, a.Refusal = buffer(buf, layout)
	if err := f.do(call, a.Buffer, func() error { return f.file.Start(record, &a) }); err != nil {
		return f.comm.settled(err)
	}
	return f.comm.request(callNamed(call), record, unitRead[T](kind)).tracked(engine.Finish)
}

// unitRead allows for a file that ends inside an element.
func unitRead[T any](kind mpiio.Kind) unit {
	if kind&mpiio.Write != 0 {
		return 0
	}
	return unitOf[T](datatype.Buffer{}, nil)
}

// ReadAt reads at an offset.
func (f *File) ReadAt[T any](buf []T, offset int64, layout ...Datatype[T]) (Status, error) {
	return f.access("File.ReadAt", mpiio.At, offset, buf, layout)
}

// ReadAtAll is ReadAt by all ranks together, which is much faster if their data is interleaved.
func (f *File) ReadAtAll[T any](buf []T, offset int64, layout ...Datatype[T]) (Status, error) {
	return f.access("File.ReadAtAll", mpiio.At|mpiio.All, offset, buf, layout)
}

// Read reads at this rank's pointer, and moves it on.
func (f *File) Read[T any](buf []T, layout ...Datatype[T]) (Status, error) {
	return f.access("File.Read", mpiio.Read, 0, buf, layout)
}

// ReadAll is Read by all ranks together, which is much faster if their data is interleaved.
func (f *File) ReadAll[T any](buf []T, layout ...Datatype[T]) (Status, error) {
	return f.access("File.ReadAll", mpiio.All, 0, buf, layout)
}

// ReadShared reads at the shared pointer, and moves it on. All ranks must have the same view.
func (f *File) ReadShared[T any](buf []T, layout ...Datatype[T]) (Status, error) {
	return f.access("File.ReadShared", mpiio.Shared, 0, buf, layout)
}

// ReadOrdered is ReadShared by all ranks, as if each went after the one before.
func (f *File) ReadOrdered[T any](buf []T, layout ...Datatype[T]) (Status, error) {
	return f.access("File.ReadOrdered", mpiio.Ordered, 0, buf, layout)
}

// WriteAt writes at an offset.
func (f *File) WriteAt[T any](buf []T, offset int64, layout ...Datatype[T]) error {
	return f.write("File.WriteAt", mpiio.At, offset, buf, layout)
}

// WriteAtAll is WriteAt by all ranks together, which is much faster if their data is interleaved.
func (f *File) WriteAtAll[T any](buf []T, offset int64, layout ...Datatype[T]) error {
	return f.write("File.WriteAtAll", mpiio.At|mpiio.All, offset, buf, layout)
}

// Write writes at this rank's pointer, and moves it on.
func (f *File) Write[T any](buf []T, layout ...Datatype[T]) error {
	return f.write("File.Write", mpiio.Write, 0, buf, layout)
}

// WriteAll is Write by all ranks together, which is much faster if their data is interleaved.
func (f *File) WriteAll[T any](buf []T, layout ...Datatype[T]) error {
	return f.write("File.WriteAll", mpiio.All, 0, buf, layout)
}

// WriteShared writes at the shared pointer, and moves it on. All ranks must have the same view.
func (f *File) WriteShared[T any](buf []T, layout ...Datatype[T]) error {
	return f.write("File.WriteShared", mpiio.Shared, 0, buf, layout)
}

// WriteOrdered is WriteShared by all ranks, as if each went after the one before.
func (f *File) WriteOrdered[T any](buf []T, layout ...Datatype[T]) error {
	return f.write("File.WriteOrdered", mpiio.Ordered, 0, buf, layout)
}

// IreadAt starts ReadAt in the background.
func (f *File) IreadAt[T any](buf []T, offset int64, layout ...Datatype[T]) Request {
	return f.start("File.IreadAt", mpiio.Read|mpiio.At, offset, buf, layout)
}

// IreadAtAll starts ReadAtAll in the background.
func (f *File) IreadAtAll[T any](buf []T, offset int64, layout ...Datatype[T]) Request {
	return f.start("File.IreadAtAll", mpiio.Read|mpiio.At|mpiio.All, offset, buf, layout)
}

// Iread starts Read in the background.
func (f *File) Iread[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.Iread", mpiio.Read, 0, buf, layout)
}

// IreadAll starts ReadAll in the background.
func (f *File) IreadAll[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.IreadAll", mpiio.Read|mpiio.All, 0, buf, layout)
}

// IreadShared starts ReadShared in the background.
func (f *File) IreadShared[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.IreadShared", mpiio.Read|mpiio.Shared, 0, buf, layout)
}

// IwriteAt starts WriteAt in the background.
func (f *File) IwriteAt[T any](buf []T, offset int64, layout ...Datatype[T]) Request {
	return f.start("File.IwriteAt", mpiio.Write|mpiio.At, offset, buf, layout)
}

// IwriteAtAll starts WriteAtAll in the background.
func (f *File) IwriteAtAll[T any](buf []T, offset int64, layout ...Datatype[T]) Request {
	return f.start("File.IwriteAtAll", mpiio.Write|mpiio.At|mpiio.All, offset, buf, layout)
}

// Iwrite starts Write in the background.
func (f *File) Iwrite[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.Iwrite", mpiio.Write, 0, buf, layout)
}

// IwriteAll starts WriteAll in the background.
func (f *File) IwriteAll[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.IwriteAll", mpiio.Write|mpiio.All, 0, buf, layout)
}

// IwriteShared starts WriteShared in the background.
func (f *File) IwriteShared[T any](buf []T, layout ...Datatype[T]) Request {
	return f.start("File.IwriteShared", mpiio.Write|mpiio.Shared, 0, buf, layout)
}
