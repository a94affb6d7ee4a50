package shm

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func withDefaults(id transport.Identity) (transport.Transport, error) {
	return New(id, settings.Values{})
}

func TestConformance(t *testing.T) { transporttest.Run(t, withDefaults) }

func adjusted(change func(*Transport)) transporttest.Factory {
	return func(id transport.Identity) (transport.Transport, error) {
		made, err := withDefaults(id)
		if err == nil {
			change(made.(*Transport))
		}
		return made, err
	}
}

const smallestRing = 4 * maxBody

func TestConformanceWithSmallestRingsAndNoSingleCopy(t *testing.T) {
	transporttest.Run(t, adjusted(func(t *Transport) { t.grants.dataSize, t.singleCopy = smallestRing, false }))
}

// withoutRings has every place for a ring taken.
func withoutRings(t *Transport) { t.grants.granted = make([]*reader, MaxRings) }

func TestConformanceWithoutRings(t *testing.T) { transporttest.Run(t, adjusted(withoutRings)) }

func TestConformanceOnSharedCores(t *testing.T) {
	transporttest.Run(t, adjusted(func(t *Transport) { t.oversubscribed = true }))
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

// Over ordinary memory, and only there, the race detector sees both ends.
func TestQueuesAndRingsOrderTheirMemory(t *testing.T) {
	for _, way := range []string{"queue", "ring"} {
		t.Run(way, func(t *testing.T) {
			const frames = 5000
			sender, receiver := overOrdinaryMemory()
			w, r := &sender.writer, &receiver.reader
			if memory := make([]byte, ringSize(smallestRing)); way == "ring" {
				w.Ring, r.Ring = overlay(memory, smallestRing, &sender.mailbox.asleep), overlay(memory, smallestRing, &receiver.mailbox.asleep)
				r.switchRing(true)
			}
			bodyOf := func(i int) []byte { return transporttest.Pattern(i, i*i%3*(i%2000)+i%30) }
			var writing sync.WaitGroup
			defer writing.Wait()
			writing.Go(func() {
				for i := range frames {
					for w.Send(make([]byte, shortHeader), bodyOf(i), false); !w.idle(); w.transport.Poll() {
						runtime.Gosched()
					}
				}
			})
			next := 0
			r.Receiver = deliverFunc(func(body []byte) {
				if !bytes.Equal(body, bodyOf(next)) {
					t.Errorf("frame %d has the wrong body", next)
				}
				next++
			})
			for next < frames {
				if !r.transport.Poll() {
					runtime.Gosched()
				}
			}
		})
	}
}

func TestOnlyARingThatIsNotBehindHasRoom(t *testing.T) {
	const dataSize = 4 * transport.MaxRoomyBody
	sender, receiver := overOrdinaryMemory()
	w, r, memory := &sender.writer, &receiver.reader, make([]byte, ringSize(dataSize))
	if w.HasRoom(maxBody + 1) {
		t.Error("a queue has room")
	}
	w.Ring, r.Ring = overlay(memory, dataSize, &sender.mailbox.asleep), overlay(memory, dataSize, &receiver.mailbox.asleep)
	r.switchRing(true)
	var sent, received [][]byte
	r.Receiver = deliverFunc(func(body []byte) { received = append(received, bytes.Clone(body)) })
	for size := maxBody + 1; size <= transport.MaxRoomyBody; size += 4095 {
		before := len(sent)
		for w.HasRoom(size) {
			sent = append(sent, transporttest.Pattern(len(sent), size))
			w.Send(make([]byte, shortHeader), sent[len(sent)-1], false)
		}
		if len(sent) < before+2 || !w.backlog.Empty() {
			t.Fatalf("an empty ring took %d frames of %d bytes, and left %d bytes waiting", len(sent)-before, size, w.backlog.Len())
		}
		for r.transport.Poll() {
		}
	}
	if !slices.EqualFunc(sent, received, bytes.Equal) {
		t.Error("other frames arrived")
	}
	for w.backlog.Empty() {
		w.Send(make([]byte, shortHeader), make([]byte, maxBody), false)
	}
	if r.transport.Poll(); w.HasRoom(maxBody + 1) {
		t.Error("a frame may overtake the backlog")
	}
}

// overOrdinaryMemory returns what two transports without sockets know of each other.
func overOrdinaryMemory() (a, b *peer) {
	end := func() *peer {
		t := &Transport{peers: map[placement.Process]*peer{}}
		t.pool.mailbox = mailboxIn(sharedmem.Memory{Bytes: make([]byte, mailboxSize)})
		t.polled.Inbound = &t.pool.mailbox.inbound.Uint64
		withoutRings(t)
		t.Disarm()
		p := t.peer(placement.Process{})
		p.hasOurs, t.numbered = true, []*peer{p}
		return p
	}
	a, b = end(), end()
	a.mailbox, b.mailbox = b.writer.transport.pool.mailbox, a.writer.transport.pool.mailbox
	return a, b
}

type deliverFunc func(body []byte)

func (f deliverFunc) Deliver(_, body []byte)        { f(body) }
func (deliverFunc) Land([]byte, int) transport.Sink { return nil }
func (deliverFunc) Lost(error)                      {}

func TestNoteHasNoPadding(t *testing.T) {
	if n := new(note); len(n.bytes()) != binary.Size(n) {
		t.Errorf("a note takes %d bytes, and its fields %d", len(n.bytes()), binary.Size(n))
	}
}
