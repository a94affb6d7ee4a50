package registry

import (
	"runtime"
	"slices"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// A registration pins pages, so it is stale once its addresses lead to others.
// Go's memory keeps its pages while it is reachable, which it is from the cache.
// Other memory is cached only while a watcher would tell of a change.
type cache struct {
	Stats Stats

	limit   int
	watcher fabric.Watcher
	entries []*Registration // the most recently used last
	changes []fabric.Span
}

const maxEntries = 1024

// Stats counts what a Registry has done.
type Stats struct {
	Registrations, Hits, Misses, Evictions, Invalidations uint64

	Bytes int // in the cache now
}

// Acquire returns a registration that holds memory, from the cache if it can.
func (r *Registry) Acquire(memory []byte, access fabric.Access) (*Registration, error) {
	if r.needless(access) {
		return nil, nil
	}
	if g := r.find(memory, access); g != nil {
		r.Stats.Hits++
		g.users++
		return g, nil
	}
	r.Stats.Misses++
	keep, watched := r.makeRoom(len(memory)), false
	if keep && !belongsToGo(memory) {
		r.invalidate() // earlier changes are not this registration's
		watched = r.watcher != nil && r.watcher.Watch(fabric.SpanOf(memory))
		keep = watched
	}
	g, err := r.Register(memory, access)
	if err == nil && keep {
		g.cached, g.watched = true, watched
		r.entries = append(r.entries, g)
		r.Stats.Bytes += len(memory)
	}
	return g, err
}

func (c *cache) find(memory []byte, access fabric.Access) *Registration {
	// The watcher is asked even about Go's memory, which may lie where other memory was.
	c.invalidate()
	for i, g := range slices.Backward(c.entries) {
		if access&^g.access == 0 && fabric.Holds(g.memory, memory) {
			c.entries = append(slices.Delete(c.entries, i, i+1), g)
			return g
		}
	}
	return nil
}

func (c *cache) invalidate() {
	if c.watcher == nil {
		return
	}
	if c.changes = c.watcher.Changes(c.changes[:0]); len(c.changes) > 0 {
		c.Stats.Invalidations += c.remove(func(g *Registration) bool {
			return g.watched && slices.ContainsFunc(c.changes, fabric.SpanOf(g.memory).Overlaps)
		})
	}
}

// makeRoom reports whether an entry of the given size fits.
func (c *cache) makeRoom(size int) bool {
	if size > c.limit {
		return false
	}
	c.evictIdle(c.limit-size, maxEntries-1)
	return c.Stats.Bytes <= c.limit-size && len(c.entries) < maxEntries
}

// evictIdle shrinks the cache towards the given bounds, and reports whether it did.
func (c *cache) evictIdle(bytes, entries int) bool {
	left := len(c.entries)
	evicted := c.remove(func(g *Registration) bool {
		if g.users > 0 || c.Stats.Bytes <= bytes && left <= entries {
			return false
		}
		if left--; g.watched {
			c.watcher.Forget(fabric.SpanOf(g.memory))
		}
		return true
	})
	c.Stats.Evictions += evicted
	return evicted > 0
}

// remove takes the chosen entries out, the oldest first. Those in use close with their last use.
func (c *cache) remove(chosen func(*Registration) bool) (count uint64) {
	c.entries = slices.DeleteFunc(c.entries, func(g *Registration) bool {
		if !chosen(g) {
			return false
		}
		count++
		c.Stats.Bytes -= len(g.memory)
		if g.cached = false; g.users == 0 {
			g.close()
		}
		return true
	})
	return count
}

// Flush empties the cache of all that is not in use.
func (r *Registry) Flush() { r.evictIdle(0, 0) }

// belongsToGo asks the runtime, which refuses a cleanup for memory that it does not manage.
func belongsToGo(memory []byte) (ours bool) {
	defer func() { _ = recover() }()
	runtime.AddCleanup(&memory[0], func(struct{}) {}, struct{}{}).Stop()
	return true
}
