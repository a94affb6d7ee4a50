package mpiio

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

type systemFile struct {
	*os.File
	fd int

	reopen   sync.Once
	mappable *os.File // the same file, open for reading too; nil until scatter needs it
}

func descriptorOf(f *os.File) descriptor { return &systemFile{File: f, fd: int(f.Fd())} }

func (f *systemFile) Close() error {
	if f.mappable != nil {
		_ = f.mappable.Close() // nothing was written through it
	}
	return f.File.Close()
}

// The numbers of statfs that package unix lacks.
const (
	lustreMagic = 0x0bd00bd0
	gpfsMagic   = 0x47504653
	zfsMagic    = 0x2fc12fc1
)

func (f *systemFile) magic() uint32 {
	var facts unix.Statfs_t
	_ = unix.Fstatfs(f.fd, &facts) // zero is no known number
	return uint32(facts.Type)
}

func (f *systemFile) system() system {
	switch f.magic() {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return local
	case lustreMagic, gpfsMagic, zfsMagic, unix.CEPH_SUPER_MAGIC:
		return coherent
	case unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.V9FS_MAGIC:
		return caching
	}
	return unknown
}

func (f *systemFile) stripe() int {
	if f.magic() == lustreMagic { // whose block size is not the file's stripe
		layout := make([]byte, 64<<10) // the most that an attribute holds
		if n, err := unix.Fgetxattr(f.fd, "lustre.lov", layout); err == nil && lustreStripe(layout[:n]) > 0 {
			return lustreStripe(layout[:n])
		}
	}
	var facts unix.Stat_t
	_ = unix.Fstat(f.fd, &facts) // zero means unknown
	return int(facts.Blksize)
}

func (f *systemFile) reserve(size int64) error {
	if size == 0 {
		return nil
	}
	if err := unix.Fallocate(f.fd, 0, 0, size); err != nil {
		return &os.PathError{Op: "preallocate", Path: f.Name(), Err: err}
	}
	return nil
}

// If these two fail, so does the access that follows.

func (f *systemFile) revalidate() { _ = revalidateAt(f.fd, "") }
func (f *systemFile) dropPages()  { _ = unix.Fadvise(f.fd, 0, 0, unix.FADV_DONTNEED) }

func revalidateAt(fd int, path string) error {
	return unix.Statx(fd, path, unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, new(unix.Statx_t))
}

func (f *systemFile) setDirect(on bool) error {
	flags, err := unix.FcntlInt(uintptr(f.fd), unix.F_GETFL, 0)
	if err != nil {
		return err
	}
	if flags &^= unix.O_DIRECT; on {
		flags |= unix.O_DIRECT
	}
	return second(unix.FcntlInt(uintptr(f.fd), unix.F_SETFL, flags))
}

// scatter stores into a mapping of the file, which on a local disk changes no other byte.
func (f *systemFile) scatter(data []byte, runs []run) bool {
	f.reopen.Do(func() { f.mappable, _ = os.OpenFile("/proc/self/fd/"+strconv.Itoa(f.fd), os.O_RDWR, 0) })
	if f.mappable == nil {
		return false
	}
	start := runs[0].offset &^ (os.Getpagesize() - 1)
	mapping, err := unix.Mmap(int(f.mappable.Fd()), int64(start), runs[len(runs)-1].end()-start, unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	defer unix.Munmap(mapping) //nolint:errcheck // it fails only for a range that is not mapped
	// This finds room on the disk for each page. Linux has had it since 5.14.
	if unix.Madvise(mapping, unix.MADV_POPULATE_WRITE) == nil && !f.copiesOnWrite() {
		return copyToMapping(mapping, start, data, runs)
	}
	return copyByKernel(mapping, start, data, runs)
}

// copiesOnWrite reports whether a page needs new room each time that it has been saved.
func (f *systemFile) copiesOnWrite() bool {
	magic := f.magic()
	return magic == unix.BTRFS_SUPER_MAGIC || magic == unix.F2FS_SUPER_MAGIC
}

// copyToMapping faults only if the disk breaks, or another process cuts the file short
// meanwhile. In a C program, where Go gets no signals, that is reported as a crash.
func copyToMapping(mapping []byte, start int, data []byte, runs []run) (copied bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, isFault := cause.(interface{ Addr() uintptr }); !isFault {
				panic(cause)
			}
		}
	}()
	for _, r := range runs {
		data = data[copy(mapping[r.offset-start:][:r.length], data):]
	}
	return true
}

// copyByKernel takes four times as long, but a full disk is an error to it and not a signal.
func copyByKernel(mapping []byte, start int, data []byte, runs []run) bool {
	var pinner runtime.Pinner // the kernel gets the address as a number
	pinner.Pin(&data[0])
	defer pinner.Unpin()
	const mostPlaces = 1024 // IOV_MAX
	places, self := make([]unix.Iovec, 0, min(len(runs), mostPlaces)), os.Getpid()
	for some := range slices.Chunk(runs, mostPlaces) {
		source := unix.RemoteIovec{Base: uintptr(unsafe.Pointer(&data[0]))}
		places = places[:len(some)]
		for i, r := range some {
			places[i].Base = &mapping[r.offset-start]
			places[i].SetLen(r.length)
			source.Len += r.length
		}
		if n, err := unix.ProcessVMReadv(self, places, []unix.RemoteIovec{source}, 0); err != nil || n < source.Len {
			return false
		}
		data = data[source.Len:]
	}
	return true
}

// lookAfresh keeps what this host has cached about a name from hiding what another has done.
// An NFS client looks a name up anew once it has seen that its directory has changed.
func lookAfresh(name string) {
	_ = revalidateAt(unix.AT_FDCWD, filepath.Dir(name)) // a failure shows in the next call
	if revalidateAt(unix.AT_FDCWD, name) != nil {
		if path, err := filepath.Abs(name); err == nil {
			revalidatePath(path)
		}
	}
}

// revalidatePath makes this host forget whether an absolute path, or a directory on it, existed.
func revalidatePath(path string) {
	if directory := filepath.Dir(path); directory != path {
		if unix.Access(directory, unix.F_OK) != nil {
			revalidatePath(directory)
		}
		_ = revalidateAt(unix.AT_FDCWD, directory)
		// FUSE asks its server about a name that is to be made. Nothing is: a directory cannot be linked.
		_ = unix.Link("/", path)
	}
}
