package mpiio

import (
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
	"syscall"
)

// A descriptor is an open file, as this host's kernel offers it.
type descriptor interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Stat() (fs.FileInfo, error)
	Sync() error
	Truncate(size int64) error

	system() system
	// stripe returns the unit in which the file system stores and locks the file, or 0.
	stripe() int
	// reserve finds room on the disk for the first size bytes, or fails with errors.ErrUnsupported.
	reserve(size int64) error
	// revalidate renews what the host has cached of the file's attributes.
	revalidate()
	// dropPages forgets what the host has cached of the file's data, but for unsaved writes.
	dropPages()
	// setDirect has reads and writes pass the host's cache by, or no longer.
	setDirect(on bool) error
	// scatter writes data to some rising runs, all before the end of the file, at a
	// cost below that of a call for each. If it reports false, they are still to be written.
	scatter(data []byte, runs []run) bool
}

// A system is a class of file system.
type system int

const (
	local    system = iota // one kernel holds the only cache
	coherent               // the hosts' caches are kept alike, as in Lustre and GPFS
	unknown                // they may not be
	caching                // they are not, as in NFS and FUSE
)

// describe is a variable so that tests can imitate file systems.
var describe = descriptorOf

// storage gives a file the consistency that the standard promises, whatever its host caches.
//
// A caching client answers from stale pages and a stale size, and NFS also writes back the
// whole of a page, over bytes that another host has changed. So a file that several hosts
// may write is read and written directly. In all other cases the caches are dropped where
// the standard makes another rank's writes visible.
type storage struct {
	descriptor
	class  system
	direct atomic.Bool
}

func newStorage(d descriptor, regular, contended bool) *storage {
	s := &storage{descriptor: d, class: coherent}
	if regular {
		s.class = d.system()
	}
	s.direct.Store(contended && s.class == caching && d.setDirect(true) == nil)
	return s
}

// stale reports whether reads and writes go through a cache that other hosts do not see.
func (s *storage) stale() bool { return s.class >= unknown && !s.direct.Load() }

// forget lets later reads see what other hosts have stored.
func (s *storage) forget() {
	if s.stale() {
		s.revalidate()
		s.dropPages()
	}
}

func (s *storage) Stat() (fs.FileInfo, error) {
	if s.class >= unknown {
		s.revalidate()
	}
	return s.descriptor.Stat()
}

func (s *storage) ReadAt(data []byte, offset int64) (int, error) {
	n, err := s.move(descriptor.ReadAt, data, offset)
	if s.class < unknown || !errors.Is(err, io.EOF) {
		return n, err
	}
	s.revalidate() // even a direct read ends at the cached size
	more, err := s.move(descriptor.ReadAt, data[n:], offset+int64(n))
	return n + more, err
}

func (s *storage) WriteAt(data []byte, offset int64) (int, error) {
	return s.move(descriptor.WriteAt, data, offset)
}

// move goes back to the cache if the file system takes only aligned direct accesses.
func (s *storage) move(call func(descriptor, []byte, int64) (int, error), data []byte, offset int64) (int, error) {
	direct := s.direct.Load()
	n, err := call(s.descriptor, data, offset)
	if !direct || !errors.Is(err, syscall.EINVAL) || s.setDirect(false) != nil {
		return n, err
	}
	s.direct.Store(false)
	s.forget()
	return call(s.descriptor, data, offset)
}
