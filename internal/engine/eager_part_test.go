package engine

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

const farPool = 4 << 20

func newFarPair(t *testing.T) (j *manualJob, sender, receiver *Rank) {
	j = newManualJob(t, 2, farLatency, func(p *Process) { p.pool.size, p.pool.free = farPool, farPool-p.pool.setAside })
	return j, j.ranks[0], j.ranks[1]
}

func transferOf(data []byte, other *Rank, tag int) *Transfer {
	return &Transfer{Buffer: datatype.BytesOf(data), Context: 2, Peer: other.endpoint, Tag: tag}
}

func TestLongLinkCarriesLargeMessagesWithoutARoundTrip(t *testing.T) {
	j, sender, receiver := newFarPair(t)
	for round, size := range []int{500_000, 500_000, 8 << 20, 8 << 20} {
		var sent, received Request
		receiver.StartRecv(&received, transferOf(make([]byte, size), sender, 0))
		sender.StartSend(&sent, transferOf(make([]byte, size), receiver, 0))
		completeAtOnce, part := sent.op == nil, j.frames[0].source.Len()
		for j.frames[0].from == 0 {
			j.deliverAt(0)
		}
		if whole := round == 1; completeAtOnce != whole || (received.op == nil) != whole {
			t.Errorf("round %d: sent %v and received %v before any answer", round, completeAtOnce, received.op == nil)
		}
		if round == 3 && (part < farPool/4 || part > farPool/2) {
			t.Errorf("%d bytes go ahead, with a pool of %d", part, farPool)
		}
		j.deliverAll()
	}
}

// A lateBody has been announced, and lands after later frames.
type lateBody struct {
	*frame
	sink transport.Sink
}

func TestEagerPartsLandInAnyOrder(t *testing.T) {
	type message struct {
		sent, received Request
		want, got      []byte
	}
	for seed := range uint64(60) {
		j, sender, receiver := newFarPair(t)
		random := rand.New(rand.NewPCG(seed, 0))
		var late []lateBody
		step := func() {
			if len(late) > 0 && (len(j.frames) == 0 || random.IntN(3) == 0) {
				i := random.IntN(len(late))
				late[i].land(sender, receiver, random.IntN(2) == 0)
				late = append(late[:i], late[i+1:]...)
			} else if len(j.frames) > 0 && j.frames[0].source == nil {
				j.deliverAt(0)
			} else if len(j.frames) > 0 {
				f, p := j.frames[0], receiver.process
				j.frames = j.frames[1:]
				p.Exclusively(func() { late = append(late, lateBody{f, p.peerAt(sender.endpoint).Land(f.header, f.source.Len())}) })
			}
		}
		messages := make([]message, 8)
		for tag := range messages {
			m, size := &messages[tag], 1+random.IntN(200_000<<random.IntN(4))
			m.want, m.got = transporttest.Pattern(tag, size), make([]byte, []int{size, size, size + 1, size / 3, 0}[random.IntN(5)])
			data := bytes.Clone(m.want)
			send := transferOf(data, receiver, tag)
			if random.IntN(4) == 0 {
				send.Mode = Synchronous
			}
			if sender.StartSend(&m.sent, send); m.sent.op == nil {
				if clear(data); send.Mode == Synchronous {
					t.Fatalf("seed %d: a synchronous send ends before its receive", seed)
				}
			}
			for range random.IntN(6) {
				step()
			}
			if random.IntN(5) == 0 {
				sender.process.Cancel(&m.sent)
				for len(j.frames)+len(late) > 0 {
					step()
				}
				if s, _ := m.sent.Result(); j.inFlight() != 0 {
					t.Fatalf("seed %d: %d bytes seem to be in flight while a message waits", seed, j.inFlight())
				} else if s.Cancelled {
					m.want, m.got = nil, nil
					continue
				}
			}
			receiver.StartRecv(&m.received, transferOf(m.got, sender, tag))
			for range random.IntN(6) {
				step()
			}
		}
		for len(j.frames)+len(late) > 0 {
			step()
		}
		for tag := range messages {
			m := &messages[tag]
			s, err := m.received.Result()
			size := min(len(m.want), len(m.got))
			if m.sent.op != nil || m.received.op != nil || s.Bytes != size || errors.Is(err, fault.Truncate) != (size < len(m.want)) || !bytes.Equal(m.got[:size], m.want[:size]) {
				t.Fatalf("seed %d: message %d of %d bytes gives %+v, %v in a buffer of %d", seed, tag, len(m.want), s, err, len(m.got))
			}
		}
		if j.inFlight() != 0 {
			t.Fatalf("seed %d: %d bytes of credit are lost", seed, j.inFlight())
		}
	}
}

func (b lateBody) land(sender, receiver *Rank, direct bool) {
	body := make([]byte, b.source.Len())
	sender.process.Exclusively(func() {
		if !direct {
			b.source.Pack(body, 0)
		} else {
			copy(body, b.source.Bytes())
		}
		b.source.Release(nil)
	})
	receiver.process.Exclusively(func() {
		if !direct {
			b.sink.Unpack(body, 0)
		} else {
			copy(b.sink.Bytes(), body)
		}
		b.sink.Landed(nil)
	})
}

func TestEagerPartOfALostSenderLeavesTheBufferAlone(t *testing.T) {
	for _, size := range []int{100_000, 1 << 20} { // whole, and in part
		j, sender, receiver := newFarPair(t)
		var sent, received Request
		got, p := make([]byte, size), receiver.process
		receiver.StartRecv(&received, transferOf(got, sender, 0))
		sender.StartSend(&sent, transferOf(make([]byte, size), receiver, 0))
		var sink transport.Sink
		p.Exclusively(func() { sink = p.peerAt(sender.endpoint).Land(j.frames[0].header, j.frames[0].source.Len()) })
		j.deliverAt(1)
		cause := errors.New("it has gone")
		p.Exclusively(func() {
			p.peerAt(sender.endpoint).Lost(cause)
			sink.Unpack([]byte{1}, 0)
			sink.Landed(cause)
		})
		if _, err := received.Result(); received.op != nil || !errors.Is(err, fault.ProcAborted) || got[0] != 0 {
			t.Errorf("%d bytes: the receive gives %v, and begins with %d", size, err, got[0])
		}
	}
}
