package experiment

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// A variant is one way to move a message of any size.
type variant struct {
	label string
	of    func(size int) (transfer, error)
}

// latencies returns a series by size for each variant.
func (c subset) latencies(o Options, sizes []int, variants ...variant) (all []Series, err error) {
	for _, v := range variants {
		series := timesBy(bytesAxis, v.label)
		for _, size := range sizes {
			s, err := v.of(size)
			if err == nil {
				err = c.addLatency(&series, size, o, 1, s)
			}
			if err != nil {
				return nil, err
			}
		}
		all = append(all, series)
	}
	return all, nil
}

func (c subset) contiguous(size int) (transfer, error) { return c.plain(make([]byte, size)), nil }

func requestKinds(world *mpi.Comm, o Options) ([]Series, error) {
	return withPair(world, func(c subset) ([]Series, error) {
		return c.latencies(o, o.sizes(0, 16, 256, 4<<10),
			variant{"Send and Recv", c.contiguous}, variant{"Isend, Irecv and Wait", c.nonBlocking}, variant{"Start and Wait", c.persistent})
	})
}

func (c subset) nonBlocking(size int) (transfer, error) {
	s := c.plain(make([]byte, size))
	s.send = func(buffer []byte, peer int) error { return withoutStatus(c.Isend(buffer, peer, dataTag).Wait()) }
	s.recv = func(buffer []byte, peer int) error { return withoutStatus(c.Irecv(buffer, peer, dataTag).Wait()) }
	return s, nil
}

func withoutStatus(_ mpi.Status, err error) error { return err }

func (c subset) persistent(size int) (transfer, error) {
	s := c.plain(make([]byte, size))
	send, sendErr := c.SendInit(s.buffer(), c.other(), dataTag)
	recv, recvErr := c.RecvInit(s.buffer(), c.other(), dataTag)
	once := func(p *mpi.Persistent) func([]byte, int) error {
		return func([]byte, int) error {
			if err := p.Start(); err != nil {
				return err
			}
			return withoutStatus(p.Wait())
		}
	}
	s.send, s.recv = once(send), once(recv)
	return s, cmp.Or(sendErr, recvErr)
}

func datatypes(world *mpi.Comm, o Options) ([]Series, error) {
	return withPair(world, func(c subset) ([]Series, error) {
		variants := []variant{{"contiguous", c.contiguous}}
		for _, block := range []int{1, 8, 64} {
			variants = append(variants, variant{fmt.Sprintf("vector of %d-byte blocks", block), func(size int) (transfer, error) {
				return c.strided(size, block), nil
			}})
		}
		variants = append(variants, variant{"8-byte blocks, packed by a loop", c.packedByLoop})
		return c.latencies(o, o.sizes(64, 1<<10, 16<<10, 256<<10), variants...)
	})
}

// strided moves every other block of a buffer. The size is rounded up to whole blocks.
func (c subset) strided(size, block int) transfer {
	blocks := (size + block - 1) / block
	buffer, layout := make([]byte, 2*block*blocks), mpi.Vector[byte](blocks, block, 2*block)
	s := transfer{want: slices.Clone(buffer), buffer: func() []byte { return buffer }}
	for i := range blocks {
		copy(s.want[2*block*i:], payload(block*i, block))
	}
	s.send = func(buffer []byte, peer int) error { return c.Send(buffer, peer, dataTag, layout) }
	s.recv = func(buffer []byte, peer int) error { return withoutStatus(c.Recv(buffer, peer, dataTag, layout)) }
	return s
}

func (c subset) packedByLoop(size int) (transfer, error) {
	type block = [8]byte
	s := c.strided(size, len(block{}))
	packed := make([]block, len(s.want)/16)
	s.send = func(buffer []byte, peer int) error {
		for i := range packed {
			packed[i] = block(buffer[16*i:])
		}
		return c.Send(packed, peer, dataTag)
	}
	s.recv = func(buffer []byte, peer int) error {
		_, err := c.Recv(packed, peer, dataTag)
		for i := range packed {
			*(*block)(buffer[16*i:]) = packed[i]
		}
		return err
	}
	return s, nil
}

func alignment(world *mpi.Comm, o Options) ([]Series, error) {
	return withPair(world, func(c subset) (all []Series, err error) {
		for _, size := range o.sizes(256, 4<<10, 64<<10) {
			series := timesBy("bytes past a page boundary", fmt.Sprintf("latency at %d bytes", size))
			room := make([]byte, size+2*pageBytes)
			page := room[pageBytes-reflect.ValueOf(room).Pointer()%pageBytes:]
			for _, offset := range []int{0, 1, 2, 4, 8, 16, 32, 64} {
				if err := c.addLatency(&series, offset, o, 1, c.plain(page[offset:][:size])); err != nil {
					return nil, err
				}
			}
			all = append(all, series)
		}
		return all, nil
	})
}
