package ofi

import (
	"errors"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/registry"
)

// buffers are the transport's own registered memory. No pool waits for another
// that waits for it: only grants are held until the peer acts, and they have their own.
type buffers struct {
	sending   [classes]pool
	receiving [classes]inbox
	staging   pool // for this process's reads and writes of memory that is scattered or cannot be registered
	granting  pool // likewise, for a peer's writes
}

// A class is a size of packet, and the tag with which such travel.
type class uint8

const (
	mailboxClass class = iota
	poolClass
	classes
)

// An inbox keeps receives of one class posted. All peers share them, and each adds its part.
type inbox struct {
	pool
	wanted, active int // posted, or being delivered
}

const (
	slabSize      = 256 << 10 // is registered at a time, unless a buffer is larger
	spareMailbox  = 4         // receives for the packets that take no credit
	poolPerPeer   = 4
	poolReceives  = 32
	mailboxSends  = 1024
	poolSends     = 64
	stagingChunks = 16
)

func (t *Transport) makeBuffers() error {
	newPool := func(size, limit int, access fabric.Access) pool {
		return pool{registry: t.registry, size: size, limit: limit, access: access}
	}
	mailbox, large := t.own.packetSize(mailboxClass), t.own.packetSize(poolClass)
	largeReceives := min(poolReceives, t.info.Receives/2)
	t.sending = [classes]pool{newPool(mailbox, mailboxSends, fabric.Outgoing|fabric.Incoming), newPool(large, poolSends, fabric.Outgoing)}
	t.receiving = [classes]inbox{
		{pool: newPool(mailbox, t.info.Receives-largeReceives, fabric.Incoming), wanted: spareMailbox},
		{pool: newPool(large, largeReceives, fabric.Incoming), wanted: 1},
	}
	t.staging = newPool(t.chunk, stagingChunks, fabric.Outgoing|fabric.Incoming)
	t.granting = newPool(t.chunk, stagingChunks, fabric.RemoteWrite)
	// With one slab each, packets flow even if no more memory can be registered.
	var err error
	for c := range classes {
		err = errors.Join(err, t.sending[c].grow(), t.receiving[c].grow())
	}
	if err == nil {
		t.postReceives()
	}
	return err
}

// addMailbox provides for one more peer. Beyond the provider's limit on posted
// receives, the provider holds packets back.
func (t *Transport) addMailbox() {
	for c, more := range [classes]int{t.own.Credits, poolPerPeer} {
		in := &t.receiving[c]
		in.wanted = min(in.wanted+more, in.limit)
	}
}

func (t *Transport) postReceives() {
	for c := range classes {
		for in := &t.receiving[c]; in.active < in.wanted; in.active++ {
			b, _ := in.take()
			if b == nil {
				in.wanted = in.active
				break
			}
			o := t.newOperation(fabric.Receive, nil)
			o.Tag = uint64(c)
			o.use(b, len(b.bytes))
			if t.fabric.Post(&o.Op) != nil {
				t.recycle(o)
				break
			}
		}
	}
}

// A pool hands out registered buffers of one size, and grows on demand up to a limit.
type pool struct {
	registry    *registry.Registry
	size, limit int
	access      fabric.Access
	count       int
	grown       int // bytes, ever
	free        []*buffer
}

type buffer struct {
	pool         *pool
	bytes        []byte
	registration *registry.Registration
}

// take returns nil if all buffers are in use, and an error if there are none to wait for.
func (p *pool) take() (*buffer, error) {
	if len(p.free) == 0 {
		if p.count >= p.limit {
			return nil, nil
		}
		if err := p.grow(); err != nil && p.count == 0 {
			return nil, err
		} else if err != nil {
			p.limit = p.count
			return nil, nil
		}
	}
	b := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return b, nil
}

func (p *pool) grow() error {
	const cacheLine = 64
	stride := (p.size + cacheLine - 1) &^ (cacheLine - 1)
	count := max(min(slabSize/stride, max(p.count, 8), p.limit-p.count), 1)
	slab := make([]byte, count*stride)
	registration, err := p.registry.Register(slab, p.access)
	if err != nil {
		return err
	}
	for i := range count {
		p.free = append(p.free, &buffer{p, slab[i*stride:][:p.size:p.size], registration})
	}
	p.count, p.grown = p.count+count, p.grown+len(slab)
	return nil
}

func (b *buffer) release() {
	if b != nil {
		b.pool.free = append(b.pool.free, b)
	}
}

// retire gives up a buffer that a lost peer might still write to.
func (b *buffer) retire() {
	if b != nil {
		b.pool.count--
	}
}

// bufferBytes returns the size of all pools.
func (b *buffers) bufferBytes() (total int) {
	for _, p := range []*pool{&b.sending[0], &b.sending[1], &b.receiving[0].pool, &b.receiving[1].pool, &b.staging, &b.granting} {
		total += p.grown
	}
	return total
}
