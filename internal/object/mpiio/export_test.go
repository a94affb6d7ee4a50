package mpiio

import (
	"io"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// Direct says how an imitated file system takes direct accesses.
type Direct int

const (
	AnyDirect Direct = iota
	AlignedDirect
	NoDirect
)

func imitate(t *testing.T, wrap func(descriptor) descriptor) {
	describe = func(f *os.File) descriptor { return wrap(descriptorOf(f)) }
	t.Cleanup(func() { describe = descriptorOf })
}

// ImitateNFS gives each open a cache of its own, until the test ends.
func ImitateNFS(t *testing.T, direct Direct) {
	imitate(t, func(d descriptor) descriptor { return &client{descriptor: d, takes: direct, pages: map[int64]*page{}} })
}

// A client keeps pages and the file's size for ever, and writes back whole pages.
type client struct {
	descriptor // the server
	takes      Direct
	direct     bool
	size       int64
	pages      map[int64]*page
}

type page struct {
	data  [pageSize]byte
	dirty bool
}

func (c *client) system() system { return caching }

func (c *client) revalidate() {
	facts, _ := c.Stat()
	c.size = facts.Size()
}

func (c *client) dropPages() {
	maps.DeleteFunc(c.pages, func(_ int64, p *page) bool { return !p.dirty })
}

func (c *client) setDirect(on bool) error {
	if c.takes == NoDirect {
		return syscall.EINVAL
	}
	c.direct = on
	return nil
}

func (c *client) pageAt(offset int64) *page {
	start := offset - offset%pageSize
	if c.pages[start] == nil {
		c.pages[start] = new(page)
		_, _ = c.descriptor.ReadAt(c.pages[start].data[:], start)
	}
	return c.pages[start]
}

func (c *client) ReadAt(data []byte, offset int64) (n int, err error) {
	known := data[:min(int64(len(data)), max(c.size-offset, 0))]
	switch {
	case c.direct && c.takes == AlignedDirect:
		return 0, syscall.EINVAL
	case c.direct:
		n, err = c.descriptor.ReadAt(known, offset)
	default:
		for at := offset; n < len(known); at = offset + int64(n) {
			n += copy(known[n:], c.pageAt(at).data[at%pageSize:])
		}
	}
	if err == nil && n < len(data) {
		err = io.EOF
	}
	return n, err
}

func (c *client) WriteAt(data []byte, offset int64) (n int, err error) {
	if c.direct && c.takes == AlignedDirect {
		return 0, syscall.EINVAL
	}
	if c.size = max(c.size, offset+int64(len(data))); c.direct {
		return c.descriptor.WriteAt(data, offset)
	}
	for at := offset; n < len(data); at = offset + int64(n) {
		p := c.pageAt(at)
		n, p.dirty = n+copy(p.data[at%pageSize:], data[n:]), true
	}
	return n, nil
}

func (c *client) Sync() (err error) {
	for start, p := range c.pages {
		if p.dirty && err == nil {
			_, err = c.descriptor.WriteAt(p.data[:min(pageSize, c.size-start)], start)
			p.dirty = false
		}
	}
	return err
}

// A Log is the writes to a file system.
type Log struct {
	sync.Mutex
	Writes    [][2]int // from and to
	Scattered atomic.Int64
}

type logged struct {
	descriptor
	*Log
	stripeSize int
	class      system
}

// LogWrites makes files local, with a stripe, until the test ends.
func LogWrites(t *testing.T, stripe int) *Log { return logWrites(t, stripe, local) }

// LogRemoteWrites is LogWrites for a file system like Lustre.
func LogRemoteWrites(t *testing.T) *Log { return logWrites(t, pageSize, coherent) }

// LogWritesBehindACache is LogWrites for one whose hosts may not see each other's writes.
func LogWritesBehindACache(t *testing.T) *Log { return logWrites(t, pageSize, unknown) }

func logWrites(t *testing.T, stripe int, class system) *Log {
	log := new(Log)
	imitate(t, func(d descriptor) descriptor { return logged{d, log, stripe, class} })
	return log
}

func (l logged) system() system { return l.class }
func (l logged) stripe() int    { return l.stripeSize }

func (l logged) WriteAt(data []byte, offset int64) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.Writes = append(l.Writes, [2]int{int(offset), int(offset) + len(data)})
	return l.descriptor.WriteAt(data, offset)
}

func (l logged) scatter(data []byte, runs []run) bool {
	l.Scattered.Add(1)
	return l.descriptor.scatter(data, runs)
}
