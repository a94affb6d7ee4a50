package bind

import "github.com/navette-mpi/navette/internal/object/mpiio"

// access leaves a bad buffer to package file, which tells the other ranks of a collective.
func (s span) access(kind mpiio.Kind, index int) *mpiio.Access {
	a := &mpiio.Access{Kind: kind, Index: int64(index)}
	a.Buffer, a.Refusal = s.buffer()
	return a
}

func (f *fileObject) start(a *mpiio.Access) (handle, error) {
	h, r := f.newRequest()
	r.collective = a.Kind&mpiio.All != 0
	return issued(h, f.Start(&r.Request, a))
}

func mpiFileRead(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read, 0)))
}

func mpiFileIread(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Read, 0))
}

func mpiFileReadAt(f *fileObject, index int, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.At, index)))
}

func mpiFileIreadAt(f *fileObject, index int, data span) (handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.At, index))
}

func mpiFileReadAll(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.All, 0)))
}

func mpiFileIreadAll(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.All, 0))
}

func mpiFileReadAllBegin(f *fileObject, data span) error {
	return f.Begin(data.access(mpiio.Read|mpiio.All, 0))
}

func mpiFileReadAllEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.All))
}

func mpiFileReadAtAll(f *fileObject, index int, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.At|mpiio.All, index)))
}

func mpiFileIreadAtAll(f *fileObject, index int, data span) (handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.At|mpiio.All, index))
}

func mpiFileReadAtAllBegin(f *fileObject, index int, data span) error {
	return f.Begin(data.access(mpiio.Read|mpiio.At|mpiio.All, index))
}

func mpiFileReadAtAllEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.At | mpiio.All))
}

func mpiFileReadShared(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.Shared, 0)))
}

func mpiFileIreadShared(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Read|mpiio.Shared, 0))
}

func mpiFileReadOrdered(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Read|mpiio.Ordered, 0)))
}

func mpiFileReadOrderedBegin(f *fileObject, data span) error {
	return f.Begin(data.access(mpiio.Read|mpiio.Ordered, 0))
}

func mpiFileReadOrderedEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Read | mpiio.Ordered))
}

func mpiFileWrite(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write, 0)))
}

func mpiFileIwrite(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Write, 0))
}

func mpiFileWriteAt(f *fileObject, index int, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.At, index)))
}

func mpiFileIwriteAt(f *fileObject, index int, data span) (handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.At, index))
}

func mpiFileWriteAll(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.All, 0)))
}

func mpiFileIwriteAll(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.All, 0))
}

func mpiFileWriteAllBegin(f *fileObject, data span) error {
	return f.Begin(data.access(mpiio.Write|mpiio.All, 0))
}

func mpiFileWriteAllEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.All))
}

func mpiFileWriteAtAll(f *fileObject, index int, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.At|mpiio.All, index)))
}

func mpiFileIwriteAtAll(f *fileObject, index int, data span) (handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.At|mpiio.All, index))
}

func mpiFileWriteAtAllBegin(f *fileObject, index int, data span) error {
	return f.Begin(data.access(mpiio.Write|mpiio.At|mpiio.All, index))
}

func mpiFileWriteAtAllEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.At | mpiio.All))
}

func mpiFileWriteShared(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.Shared, 0)))
}

func mpiFileIwriteShared(f *fileObject, data span) (handle, error) {
	return f.start(data.access(mpiio.Write|mpiio.Shared, 0))
}

func mpiFileWriteOrdered(f *fileObject, data span, s statuses) error {
	return s.report(f.Do(data.access(mpiio.Write|mpiio.Ordered, 0)))
}

func mpiFileWriteOrderedBegin(f *fileObject, data span) error {
	return f.Begin(data.access(mpiio.Write|mpiio.Ordered, 0))
}

func mpiFileWriteOrderedEnd(f *fileObject, _ address, s statuses) error {
	return s.report(f.End(mpiio.Write | mpiio.Ordered))
}
