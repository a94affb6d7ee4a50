package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

// access leaves a bad buffer to package file, which tells the other ranks of a collective.
func (s RawBuffer) access(kind mpiio.Kind, index int) *mpiio.Access {
	a := &mpiio.Access{Kind: kind, Index: int64(index)}
	a.Buffer, a.Refusal = s.Buffer()
	return a
}

func (f *File) start(a *mpiio.Access) (abi.Handle, error) {
	h, r := f.newRequest()
	r.collective = a.Kind&mpiio.All != 0
	return issued(h, f.Start(&r.Request, a))
}

func FileRead(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read, 0)))
}

func FileIread(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Read, 0))
}

func FileReadAt(f *File, index int, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.At, index)))
}

func FileIreadAt(f *File, index int, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.At, index))
}

func FileReadAll(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.All, 0)))
}

func FileIreadAll(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.All, 0))
}

func FileReadAllBegin(f *File, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Read|mpiio.All, 0))
}

func FileReadAllEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.All))
}

func FileReadAtAll(f *File, index int, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.At|mpiio.All, index)))
}

func FileIreadAtAll(f *File, index int, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.At|mpiio.All, index))
}

func FileReadAtAllBegin(f *File, index int, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Read|mpiio.At|mpiio.All, index))
}

func FileReadAtAllEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.At | mpiio.All))
}

func FileReadShared(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.Shared, 0)))
}

func FileIreadShared(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.Shared, 0))
}

func FileReadOrdered(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.Ordered, 0)))
}

func FileReadOrderedBegin(f *File, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Read|mpiio.Ordered, 0))
}

func FileReadOrderedEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.Ordered))
}

func FileWrite(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write, 0)))
}

func FileIwrite(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Write, 0))
}

func FileWriteAt(f *File, index int, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.At, index)))
}

func FileIwriteAt(f *File, index int, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.At, index))
}

func FileWriteAll(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.All, 0)))
}

func FileIwriteAll(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.All, 0))
}

func FileWriteAllBegin(f *File, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Write|mpiio.All, 0))
}

func FileWriteAllEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.All))
}

func FileWriteAtAll(f *File, index int, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.At|mpiio.All, index)))
}

func FileIwriteAtAll(f *File, index int, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.At|mpiio.All, index))
}

func FileWriteAtAllBegin(f *File, index int, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Write|mpiio.At|mpiio.All, index))
}

func FileWriteAtAllEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.At | mpiio.All))
}

func FileWriteShared(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.Shared, 0)))
}

func FileIwriteShared(f *File, data RawBuffer) (abi.Handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.Shared, 0))
}

func FileWriteOrdered(f *File, data RawBuffer, s Statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.Ordered, 0)))
}

func FileWriteOrderedBegin(f *File, data RawBuffer) error {
	return f.Begin(data.access(mpiio.Write|mpiio.Ordered, 0))
}

func FileWriteOrderedEnd(f *File, _ cmem.Address, s Statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.Ordered))
}
