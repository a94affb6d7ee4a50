package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/engine/match"
)

func (j *manualJob) deliverAll() {
	for len(j.frames) > 0 {
		j.deliverAt(0)
	}
}

func synchronous(to *Rank, tag int) *Transfer {
	send := numbered(to, match.Key{Tag: int32(tag)}, tag)
	send.Mode = Synchronous
	return send
}

func TestASendIsCancelledOrReceivedInAnyOrderOfFrames(t *testing.T) {
	const count = 40
	for seed := range uint64(50) {
		random, j := rand.New(rand.NewPCG(seed, 0)), newManualJob(t, 2, time.Microsecond, nil)
		sender, receiver := j.ranks[0], j.ranks[1]
		var sends []*Request
		receives, buffers := make([]*Request, count), make([]*Transfer, count)
		for len(sends) < count {
			tag := random.IntN(len(sends) + 1)
			switch step := random.IntN(6); {
			case tag == len(sends) || step == 0:
				sends = append(sends, sender.Isend(synchronous(receiver, len(sends))))
			case step == 1:
				sender.process.Cancel(sends[tag])
			case step == 2 && receives[tag] == nil:
				buffers[tag] = numbered(sender, match.Key{Tag: int32(tag)}, -1)
				receives[tag] = receiver.Irecv(buffers[tag], nil)
			default:
				if i := slices.IndexFunc(j.frames, func(f *frame) bool { return f.from == step%2 }); i >= 0 {
					j.deliverAt(i)
				}
			}
		}
		for _, send := range sends {
			sender.process.Cancel(send)
		}
		j.deliverAll()
		for tag, send := range sends {
			s, err := send.Result()
			received := receives[tag] != nil && receives[tag].op == nil && numberIn(buffers[tag]) == tag
			if send.op != nil || err != nil || s.Cancelled == received {
				t.Fatalf("seed %d, tag %d: the send gives %+v, %v; received: %t", seed, tag, s, err, received)
			}
		}
		if from := receiver.process.peerAt(sender.endpoint); receiver.unexpected.Len()+from.openRTS+len(from.cancellable) > 0 {
			t.Fatalf("seed %d: the receiver keeps something", seed)
		}
	}
}

// BenchmarkCancel cancels the newest send first. The time for one must not grow with their number.
func BenchmarkCancel(b *testing.B) {
	for _, count := range []int{1000, 30_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			j := newManualJob(b, 2, time.Microsecond, func(p *Process) { p.pool.window = math.MaxInt })
			sends := make([]Request, count)
			for b.Loop() {
				for tag := range sends {
					j.ranks[0].StartSend(&sends[tag], synchronous(j.ranks[1], tag))
					j.deliverAll()
				}
				for tag := range slices.Backward(sends) {
					j.ranks[0].process.Cancel(&sends[tag])
					j.deliverAll()
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/send")
		})
	}
}
