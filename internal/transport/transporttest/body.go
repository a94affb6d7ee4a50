package transporttest

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"

	"github.com/navette-mpi/navette/internal/transport"
)

// Layout is how a streamed body lies in memory.
type Layout int

// The layouts.
const (
	Contiguous Layout = iota // Bytes returns it
	Scattered                // it goes through Pack or Unpack
	Discarded                // the receiver returns no sink
)

// Frame is a frame as a Host received it.
type Frame struct {
	Header, Body []byte
	Streamed     bool
	Ended        bool  // delivered, or Landed was called
	Err          error // given to Landed
}

// Pattern returns size bytes that depend on seed and do not repeat.
func Pattern(seed, size int) []byte {
	data := make([]byte, size+8)
	random := rand.NewPCG(uint64(seed), 1)
	for i := 0; i < size; i += 8 {
		binary.LittleEndian.PutUint64(data[i:], random.Uint64())
	}
	return data[:size:size]
}

// Source is a transport.Source that checks how it is used.
type Source struct {
	Released bool
	Err      error // given to Release

	host   *Host
	data   []byte
	layout Layout
}

// NewSource returns a source for a copy of body.
func (h *Host) NewSource(body []byte, layout Layout) *Source {
	return &Source{host: h, data: bytes.Clone(body), layout: layout}
}

// Len implements transport.Source.
func (s *Source) Len() int { return len(s.data) }

// Bytes implements transport.Source.
func (s *Source) Bytes() []byte {
	if s.layout != Contiguous {
		return nil
	}
	return s.data
}

// Pack implements transport.Source.
func (s *Source) Pack(dst []byte, offset int) {
	s.expectLive("Pack")
	s.host.Staged += len(dst)
	copy(dst, s.data[offset:offset+len(dst)])
}

// Release implements transport.Source.
func (s *Source) Release(err error) {
	s.expectLive("Release")
	s.Released, s.Err = true, err
	clear(s.data)
}

func (s *Source) expectLive(call string) {
	s.host.expectPolling(call)
	if s.Released {
		s.host.job.t.Errorf("%s was called after Release", call)
	}
}

type sink struct {
	host   *Host
	frame  *Frame
	layout Layout
	stored []bool // by granule
}

func (s *sink) Bytes() []byte {
	if s.layout != Contiguous {
		return nil
	}
	return s.frame.Body
}

func (s *sink) Unpack(src []byte, offset int) {
	s.expectLive("Unpack")
	s.host.Staged += len(src)
	end := offset + len(src)
	if offset%transport.Granule != 0 || end%transport.Granule != 0 && end != len(s.frame.Body) {
		s.host.job.t.Errorf("Unpack of bytes %d to %d of %d cuts a granule", offset, end, len(s.frame.Body))
	}
	for at := offset; at < end; at += transport.Granule {
		if s.stored[at/transport.Granule] {
			s.host.job.t.Errorf("Unpack stored byte %d twice", at)
			break
		}
		s.stored[at/transport.Granule] = true
	}
	copy(s.frame.Body[offset:end], src)
}

func (s *sink) Landed(err error) {
	s.expectLive("Landed")
	// The copy shows what was there at this moment; later writes must not count.
	s.frame.Body, s.frame.Ended, s.frame.Err = bytes.Clone(s.frame.Body), true, err
}

func (s *sink) expectLive(call string) {
	s.host.expectPolling(call)
	if s.frame.Ended {
		s.host.job.t.Errorf("%s was called after Landed", call)
	}
}
