package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// startNarrowPair returns two processes with the least window, and no pool beyond the first credit.
func startNarrowPair(t *testing.T) (sender, receiver *Rank) {
	sender, receiver = startPair(t, 2)
	for _, p := range []*Process{sender.process, receiver.process} {
		p.Exclusively(func() { p.pool.window, p.pool.free, p.pool.firstAllowance = minOpenRTS+8, 0, 8<<10 })
		t.Cleanup(func() { p.Fail(errFinalized) }) // or one that has finalized would wait for the other
	}
	return sender, receiver
}

// until drives r's process until a condition holds under its lock.
func until(t *testing.T, r *Rank, what string, holds func() bool) {
	t.Helper()
	for deadline, held := time.Now().Add(time.Minute), false; ; _ = r.Pause() {
		if r.process.Exclusively(func() { held = holds() }); held {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// numbered describes either end of a message that holds its number.
func numbered(peer *Rank, key match.Key, number int) *Transfer {
	return &Transfer{
		Buffer:  datatype.BytesOf(binary.LittleEndian.AppendUint32(nil, uint32(number))),
		Context: Context(key.Context), Peer: peer.Endpoint(), Source: int(key.Source), Tag: int(key.Tag),
	}
}

func numberIn(t *Transfer) int {
	data, _ := t.Buffer.Bytes()
	return int(binary.LittleEndian.Uint32(data))
}

func waitAll(r *Rank, requests []*Request) (err error) {
	for _, request := range requests {
		if request != nil {
			_, failure := r.process.Wait(request)
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// flood starts synchronous sends with tags from 0, and returns once the receiver sends RTRs.
func flood(t *testing.T, sender, receiver *Rank, count int) (sends []*Request) {
	for tag := range count {
		send := numbered(receiver, match.Key{Tag: int32(tag)}, tag)
		send.Mode = Synchronous
		sends = append(sends, sender.Isend(send))
	}
	until(t, receiver, "sends are throttled", func() bool { return len(receiver.process.throttledPeers) == 1 })
	return sends
}

type queueWatch struct{ peak int }

func (w *queueWatch) Observe(e *Event) { w.peak = max(w.peak, e.Rank.unexpected.Len()+1) }

// With one sender the standard fixes which message each receive gets, however the two sides race.
func TestThrottledSendsMatchAsIfAllHadArrived(t *testing.T) {
	const messages = 500
	for seed := range uint64(24) {
		random, probing := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
		sender, receiver := startNarrowPair(t)
		watch := new(queueWatch)
		if seed%4 == 0 {
			receiver.process.Observe(watch, 1<<UnexpectedInsert)
		}
		left, modes := make([]*match.Key, messages), make([]Mode, messages)
		for i := range left {
			// The tags drift, so that most are found only far down the queue.
			left[i] = &match.Key{Context: 2 * random.Uint64N(2), Tag: int32(i/40) + random.Int32N(3)}
			modes[i] = Mode(random.IntN(2))
		}
		var sending errgroup.Group
		keys := slices.Clone(left)
		sending.Go(func() error {
			var sends []*Request
			for i, key := range keys {
				send := numbered(receiver, *key, i)
				send.Mode = modes[i]
				sends = append(sends, sender.Isend(send))
			}
			return waitAll(sender, sends)
		})

		var receives []*Request
		got := map[int]*Transfer{}
		for _, i := range random.Perm(messages) {
			for left[i] != nil {
				key := left[i].Acceptors()[random.IntN(10)%7%4]
				oldest := slices.IndexFunc(left, func(k *match.Key) bool { return k != nil && key.Accepts(*k) })
				left[oldest], got[oldest] = nil, numbered(sender, key, -1)
				request, err := receiveSomehow(receiver, got[oldest], int(keys[oldest].Tag), random, probing)
				if receives = append(receives, request); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
		if err := cmp.Or(waitAll(receiver, receives), sending.Wait()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for number, receive := range got {
			if numberIn(receive) != number {
				t.Fatalf("seed %d: a receive for %+v got message %d, and not %d", seed, receive.key(), numberIn(receive), number)
			}
		}
		until(t, receiver, "all is as before", func() bool { return !receiver.process.peerAt(sender.endpoint).throttled })
		until(t, sender, "all is as before", func() bool {
			p := sender.process
			return p.peerAt(receiver.endpoint).backlog.unanswered == 0 && p.pool.copies == p.pool.size/4
		})
		if bound := minOpenRTS + 8 + 8<<10/cost(4) + 1; watch.peak > bound {
			t.Errorf("seed %d: the receiver has held %d messages, and may hold %d", seed, watch.peak, bound)
		}
	}
}

func receiveSomehow(r *Rank, receive *Transfer, tag int, random *rand.Rand, probing bool) (request *Request, err error) {
	s, found, choice := Status{Tag: tag}, false, random.IntN(40)
	switch {
	case choice == 0 && probing:
		s, err = r.Probe(receive, nil)
	case choice == 1 && probing:
		for !found && err == nil {
			s, found, err = r.Iprobe(receive, nil)
		}
	case choice < 6:
		claim, request := new(Message), new(Request)
		_, err = r.Probe(receive, claim)
		r.StartRecvMessage(request, receive, claim)
		return request, err
	case choice < 16:
		_, err = r.Recv(receive)
		return nil, err
	}
	if s.Tag != tag {
		return nil, errors.New("a probe has found the wrong message")
	}
	return r.Irecv(receive, nil), err
}

func TestStaleRTRsDoNotPileUpAtTheSender(t *testing.T) {
	const count = 2500
	sender, receiver := startNarrowPair(t)
	sends := flood(t, sender, receiver, count)
	for tag := count - 1; tag >= 0; tag-- {
		receive := numbered(sender, match.Key{Tag: int32(tag)}, -1)
		if _, err := receiver.Recv(receive); err != nil || numberIn(receive) != tag {
			t.Fatalf("tag %d gave message %d and %v", tag, numberIn(receive), err)
		}
		sender.process.Exclusively(func() {
			if rtrs := len(sender.process.peerAt(receiver.endpoint).backlog.rtrs); rtrs > count/2 {
				t.Fatalf("the sender keeps %d RTRs", rtrs)
			}
		})
	}
	if err := waitAll(sender, sends); err != nil {
		t.Error(err)
	}
}

func TestSmallSendBehindThrottledOnesIsStillBuffered(t *testing.T) {
	sender, receiver := startNarrowPair(t)
	flood(t, sender, receiver, 100)
	send, receive := numbered(receiver, match.Key{Context: 2}, 7), numbered(sender, match.Key{Context: 2}, -1)
	if err := sender.Send(send); err != nil {
		t.Fatal(err)
	}
	data, _ := send.Buffer.Bytes()
	clear(data)
	if _, err := receiver.Recv(receive); err != nil || numberIn(receive) != 7 {
		t.Errorf("got %d and %v", numberIn(receive), err)
	}
}

// A cancellation may meet its send in the queue, sent speculatively, or matched.
func TestThrottledSendIsEitherCancelledOrReceived(t *testing.T) {
	const count = 600
	sender, receiver := startNarrowPair(t)
	sends := flood(t, sender, receiver, count)
	for tag := count - 1; tag >= 0; tag-- {
		receive := receiver.Irecv(numbered(sender, match.Key{Tag: int32(tag)}, -1), nil)
		for range tag % 3 {
			_ = sender.Pause()
		}
		if tag%2 == 0 {
			receiver.process.Cancel(receive)
		}
		sender.process.Cancel(sends[tag])
		sender.process.Cancel(sends[tag]) // which must change nothing
		sent, sendErr := sender.process.Wait(sends[tag])
		receiver.process.Cancel(receive)
		received, err := receiver.process.Wait(receive)
		if err != nil || sendErr != nil || sent.Cancelled != received.Cancelled {
			t.Fatalf("tag %d: the send gives %+v, %v, and the receive %+v, %v", tag, sent, sendErr, received, err)
		}
	}
}

func TestWaitsAmongThrottledSendsEndOrShowAsQuiescence(t *testing.T) {
	const count = 200
	missing := match.Key{Tag: count}
	t.Run("the receiver is lost", func(t *testing.T) {
		sender, receiver := startNarrowPair(t)
		sends := flood(t, sender, receiver, count)
		_ = receiver.process.config.Transports[0].Close()
		if _, err := sender.process.Wait(sends[count-1]); !errors.Is(err, fault.ProcAborted) {
			t.Error(err)
		}
	})
	t.Run("the receiver finalizes", func(t *testing.T) {
		t.Parallel()
		sender, receiver := startNarrowPair(t)
		sends := flood(t, sender, receiver, count)
		_ = receiver.Finalize()
		if _, err := sender.process.Wait(sends[count-1]); err == nil || !strings.Contains(err.Error(), "has finalized") {
			t.Error(err)
		}
	})
	t.Run("the sender finalizes", func(t *testing.T) {
		t.Parallel()
		sender, receiver := startNarrowPair(t)
		flood(t, sender, receiver, count)
		_ = sender.Finalize()
		if _, err := receiver.Recv(numbered(sender, match.Key{Tag: count - 1}, -1)); err != nil {
			t.Error(err)
		}
		if _, err := receiver.Recv(numbered(sender, missing, -1)); err == nil || !strings.Contains(err.Error(), "has finalized") {
			t.Error(err)
		}
	})
	t.Run("both wait", func(t *testing.T) {
		sender, receiver := startNarrowPair(t)
		sends := flood(t, sender, receiver, count)
		go sender.process.Wait(sends[count-1])          //nolint:errcheck // it ends with the process
		go receiver.Recv(numbered(sender, missing, -1)) //nolint:errcheck // likewise
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
			one, quiet := sender.process.Quiescence()
			if other, too := receiver.process.Quiescence(); quiet && too && one.InFlight+other.InFlight == 0 {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("not quiescent: %+v, %v; %+v, %v", one, quiet, other, too)
			}
		}
	})
}

// Else each receive in order waits a round trip, once the pool is full of the newest.
func TestRendezvousMessagesAreFetchedInTheOrderTheyCame(t *testing.T) {
	sender, receiver := startNarrowPair(t)
	p := receiver.process
	sender.process.Exclusively(func() { sender.process.peerAt(receiver.endpoint).credit = 0 })
	for tag := range 40 {
		sender.Isend(numbered(receiver, match.Key{Tag: int32(tag)}, tag))
	}
	until(t, receiver, "every RTS has come", func() bool { return receiver.unexpected.Len() == 40 })
	p.Exclusively(func() { p.pool.free = 10 * cost(4) })
	for tag := range 30 {
		until(t, receiver, "the next message is here", func() bool { return receiver.unexpected.Oldest().form == pooled })
		if _, err := receiver.Recv(numbered(sender, match.Key{Tag: int32(tag)}, -1)); err != nil {
			t.Fatal(err)
		}
	}
}
