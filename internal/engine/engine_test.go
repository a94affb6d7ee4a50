package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/inproc"
)

// startPair returns two ranks, in one process or in two.
func startPair(t testing.TB, processes int) (first, second *Rank) {
	m, err := placement.New(1, []placement.Block{{Processes: processes, RanksPerProcess: 2 / processes}}, []placement.Host{{Name: "here"}})
	if err != nil {
		t.Fatal(err)
	}
	var ranks []*Rank
	network := new(inproc.Network)
	for i := range processes {
		via, _ := network.New(transport.Identity{Self: m.Process(i), Map: m})
		p, err := Start(Config{
			Self: m.Process(i), Map: m, Clock: clock.Real{}, Transports: []transport.Transport{via},
			Route: func(context.Context, placement.Process, string) (transport.Transport, []byte, error) {
				return via, nil, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = p.Close() }) // it complains, as no rank has finalized
		for r := range p.Ranks() {
			ranks = append(ranks, p.Rank(r))
		}
	}
	return ranks[0], ranks[1]
}

// fromFirst describes either end of a message from rank 0.
func fromFirst(peer *Rank, size, tag int) *Transfer {
	return &Transfer{Buffer: datatype.BytesOf(make([]byte, size)), Peer: peer.Endpoint(), Tag: tag}
}

// log keeps the kinds of each rank's events, without the pieces of transfers.
type log struct {
	mu    sync.Mutex
	kinds map[*Rank][]EventKind
}

func (l *log) Observe(e *Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Kind != TransferContinue {
		l.kinds[e.Rank] = append(l.kinds[e.Rank], e.Kind)
	}
}

func TestEventsComeInPeruseOrder(t *testing.T) {
	for _, processes := range []int{1, 2} {
		for _, size := range []int{8, 100_000} {
			for postedFirst, want := range map[bool][]EventKind{
				true:  {0, 15, 16, 2, 9, 13, 3, 12, 14, 4, 6, 7, 8},
				false: {9, 13, 10, 14, 0, 15, 1, 11, 16, 4, 6, 7, 8},
			} {
				sender, receiver := startPair(t, processes)
				l := &log{kinds: map[*Rank][]EventKind{}}
				sender.process.Observe(l, AllEvents)
				receiver.process.Observe(l, AllEvents)
				var sent, received Request
				if postedFirst {
					receiver.StartRecv(&received, fromFirst(sender, size, 1))
				}
				sender.StartSend(&sent, fromFirst(receiver, size, 1))
				if !postedFirst {
					for queued := 0; queued == 0; receiver.process.unlock() {
						receiver.process.lock()
						receiver.process.pollAll()
						queued = receiver.unexpected.Len()
					}
					receiver.StartRecv(&received, fromFirst(sender, size, 1))
				}
				_, recvErr := receiver.process.Wait(&received)
				_, sendErr := sender.process.Wait(&sent)
				if recvErr != nil || sendErr != nil || !slices.Equal(l.kinds[receiver], want) || !slices.Equal(l.kinds[sender], []EventKind{0, 4, 6, 7, 8}) {
					t.Errorf("%d processes, %d bytes, posted first %v: receiver %v, %v; sender %v, %v",
						processes, size, postedFirst, l.kinds[receiver], recvErr, l.kinds[sender], sendErr)
				}
			}
		}
	}
}

func TestLossOfAPeerEndsEveryOperationThatNeedsIt(t *testing.T) {
	gone, left := startPair(t, 2)
	if err := gone.Send(fromFirst(left, 8, 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := left.Probe(fromFirst(gone, 0, 1), nil); err != nil {
		t.Fatal(err)
	}
	wildcard := fromFirst(gone, 8, 3)
	wildcard.Source = AnySource
	requests := []*Request{left.Irecv(fromFirst(gone, 8, 2), nil), left.Irecv(wildcard, nil), left.Isend(fromFirst(gone, 1<<20, 0))}
	_ = gone.process.config.Transports[0].Close()
	errs := make([]error, len(requests))
	for i, request := range requests {
		_, errs[i] = left.process.Wait(request)
	}
	_, late := left.Recv(fromFirst(gone, 8, 2))
	for i, err := range append(errs, late, left.Send(fromFirst(gone, 8, 0))) {
		if !errors.Is(err, fault.ProcAborted) || !strings.Contains(err.Error(), "lost rank 0 on here") {
			t.Errorf("operation %d: %v", i, err)
		}
	}
	if _, err := left.Recv(fromFirst(gone, 8, 1)); err != nil {
		t.Errorf("the message that had arrived: %v", err)
	}
}

// Whatever header a peer sends, the engine neither panics nor writes outside a buffer.
func FuzzFramesFromAPeer(f *testing.F) {
	for kind := wire.RTS; kind <= wire.BarrierOut; kind++ {
		for id := range uint32(2) {
			f.Add((&wire.Header{Kind: kind, Dest: 1, SendID: id, RecvID: id, Size: 1 << 40}).Encode(new([wire.FullSize]byte)))
		}
	}
	for kind := wire.AMPart; kind <= wire.OOB; kind++ {
		for _, word := range []uint64{uint64(recoveryTopic), 1 << 40} {
			f.Add((&wire.AMHeader{Kind: kind, Dest: 1, Word: word}).Encode(new([wire.FullSize]byte)))
		}
	}
	f.Add([]byte{})
	f.Add(wire.EncodeEager(new([wire.FullSize]byte), 0, 1, 0, 0, 0))
	f.Add(wire.EncodeEager(new([wire.FullSize]byte), 0, 7, 0, 0, 1<<24-1))
	f.Fuzz(func(t *testing.T, header []byte) {
		other, r := startPair(t, 2)
		memory := make([]byte, 16)
		r.Irecv(&Transfer{Buffer: datatype.BytesOf(memory[:8]), Peer: other.Endpoint()}, nil)
		r.Isend(fromFirst(other, 1<<17, 0))
		p := r.process
		p.lock()
		defer p.unlock()
		from := p.peerAt(other.Endpoint())
		from.Deliver(header, slices.Repeat([]byte{1}, 12))
		if sink := from.Land(header, 12); sink != nil && wire.Kind(header[0]) != wire.EagerPart {
			t.Error("12 bytes may land where at most 8 were accepted")
		}
		if slices.Contains(memory[8:], 1) {
			t.Error("wrote past the buffer")
		}
	})
}
