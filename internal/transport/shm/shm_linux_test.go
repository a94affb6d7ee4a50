package shm

import (
	"bytes"
	"runtime"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func withDefaults(id transport.Identity) (transport.Transport, error) {
	return New(id, settings.Values{})
}

func TestConformance(t *testing.T) { transporttest.Run(t, withDefaults) }

func TestConformanceWithSmallestRingsAndNoSingleCopy(t *testing.T) {
	transporttest.Run(t, func(id transport.Identity) (transport.Transport, error) {
		made, err := withDefaults(id)
		made.(*Transport).dataSize, made.(*Transport).singleCopy = dataSizeFor(1<<20, false), false
		return made, err
	})
}

func TestConformanceOnSharedCores(t *testing.T) {
	transporttest.Run(t, func(id transport.Identity) (transport.Transport, error) {
		made, err := withDefaults(id)
		made.(*Transport).dataSize, made.(*Transport).oversubscribed = dataSizeFor(16, true), true
		return made, err
	})
}

func TestProcessWithoutTheSecretCannotAttach(t *testing.T) {
	job := transporttest.NewJob(t, 3, func(id transport.Identity) (transport.Transport, error) {
		if id.Self.Index == 2 {
			id.Secret = []byte("a guess")
		}
		return withDefaults(id)
	})
	owner, member, stranger := job.Hosts[0], job.Hosts[1], job.Hosts[2]
	stranger.Send(owner, []byte{1}, nil, false)
	job.Until("the stranger is dropped", func() bool { return stranger.From(owner).Cause != nil })
	flow := member.FlowTo(owner)
	flow.Send(1, false)
	flow.Check()
	if inbox := owner.From(stranger); len(inbox.Frames) > 0 || inbox.Cause != nil {
		t.Errorf("the stranger's attempt reached the host: %+v", inbox)
	}
}

// Over ordinary memory, and only there, the race detector sees both ends of a ring.
func TestRingsOrderTheirMemory(t *testing.T) {
	const frames = 5000
	size := dataSizeFor(1<<20, false)
	shared := overlay(sharedmem.Memory{Bytes: make([]byte, segmentSize(size))}, size)
	bodyOf := func(i int) []byte { return transporttest.Pattern(i, i*i%3*(i%2000)+i%30) }
	header := make([]byte, shortHeader)
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		w := &writer{segment: shared, transport: new(Transport)}
		for i := range frames {
			for w.Send(header, bodyOf(i), false); !w.idle(); w.pump() {
				runtime.Gosched()
			}
			w.busy = false
		}
	})
	next := 0
	r := &reader{segment: shared, receiver: deliverFunc(func(body []byte) {
		if !bytes.Equal(body, bodyOf(next)) {
			t.Errorf("frame %d has the wrong body", next)
		}
		next++
	})}
	for next < frames {
		if !r.poll() {
			runtime.Gosched()
		}
	}
}

type deliverFunc func(body []byte)

func (f deliverFunc) Deliver(_, body []byte)        { f(body) }
func (deliverFunc) Land([]byte, int) transport.Sink { return nil }
func (deliverFunc) Lost(error)                      {}
