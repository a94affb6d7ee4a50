package channel_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

const (
	cheaper, safer, later = channel.SendCheaper, channel.SendSafer, channel.SendLater
	lazy, express         = channel.ReceiveCheaper, channel.ReceiveExpress
	large                 = 40_000
)

func onChannel(t *testing.T, ranks int, body func(t testing.TB, world *mpi.Comm, ch *channel.Channel) error) {
	t.Parallel()
	for name, option := range map[string]mpitest.Option{
		"one-process": mpitest.RanksPerProcess(ranks), "delayed": mpitest.Delays(3), "tcp": mpitest.Setting("transport", "tcp"),
		"sites": mpitest.Sites(3),
	} {
		t.Run(name, func(t *testing.T) {
			mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
				ch, err := channel.Open(world)
				if err != nil {
					return err
				}
				return body(t, world, ch)
			}, option, mpitest.Unchecked())
		})
	}
}

func filled(count int, value int32) []int32 { return slices.Repeat([]int32{value}, count) }

func TestModesKeepTheirPromises(t *testing.T) {
	type piece struct {
		count   int
		send    channel.SendMode
		receive channel.ReceiveMode
	}
	var pieces []piece
	for _, count := range []int{0, 3, 1024, 1025, large} {
		for _, send := range []channel.SendMode{cheaper, safer, later} {
			pieces = append(pieces, piece{count, send, lazy}, piece{count, send, express})
		}
	}
	onChannel(t, 2, func(t testing.TB, world *mpi.Comm, ch *channel.Channel) error {
		if world.Rank() == 0 {
			out := ch.BeginPacking(1)
			for i, p := range pieces {
				data, right, wrong := make([]int32, p.count), filled(p.count, int32(i)), filled(p.count, -1)
				before, after := right, right
				switch p.send {
				case safer:
					after = wrong
				case later:
					before = wrong
				}
				copy(data, before)
				out.Pack(data, p.send, p.receive)
				copy(data, after)
			}
			err := out.End()
			if got := ch.Counters(); got != (channel.Counters{Merged: 18, Direct: 8, Staged: 4, ExtraBundles: 1}) {
				t.Errorf("counters are %+v", got)
			}
			return err
		}
		in, err := ch.BeginUnpacking()
		got := make([][]int32, len(pieces))
		for i, p := range pieces {
			got[i] = make([]int32, p.count)
			err = errors.Join(err, in.Unpack(got[i], p.send, p.receive))
			if p.receive == express && !slices.Equal(got[i], filled(p.count, int32(i))) {
				t.Errorf("%+v is not there when Unpack returns", p)
			}
		}
		err = errors.Join(err, in.End())
		for i, p := range pieces {
			if !slices.Equal(got[i], filled(p.count, int32(i))) {
				t.Errorf("%+v is wrong after End", p)
			}
		}
		return err
	})
}

func TestMessagesOfGoroutinesNeverMix(t *testing.T) {
	const goroutines, each = 4, 6
	lengths := func(id int32) []int {
		random := rand.New(rand.NewPCG(uint64(id), 0))
		counts := make([]int, random.IntN(12))
		for i := range counts {
			counts[i] = []int{1, 900, 1000, 5000}[random.IntN(4)]
		}
		return counts
	}
	onChannel(t, 3, func(t testing.TB, world *mpi.Comm, ch *channel.Channel) error {
		send := func(id int32) error {
			out := ch.BeginPacking(0)
			out.Pack([]int32{id}, safer, express)
			for i, count := range lengths(id) {
				out.Pack(filled(count, id+int32(i)), cheaper, lazy)
				runtime.Gosched()
			}
			return out.End()
		}
		receive := func(int32) error {
			in, err := ch.BeginUnpacking()
			id := []int32{0}
			err = errors.Join(err, in.Unpack(id, safer, express))
			var got, want [][]int32
			for i, count := range lengths(id[0]) {
				got, want = append(got, make([]int32, count)), append(want, filled(count, id[0]+int32(i)))
				err = errors.Join(err, in.Unpack(got[i], cheaper, lazy))
			}
			if err = errors.Join(err, in.End()); in.Source != int(id[0]/1000) || !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("message %d, from rank %d, is wrong", id[0], in.Source)
			}
			return err
		}
		act, times := send, each
		if world.Rank() == 0 {
			act, times = receive, 2*each
		}
		var acting sync.WaitGroup
		for g := range goroutines {
			acting.Go(func() {
				for i := range times {
					if err := act(int32(1000*world.Rank() + 100*g + i)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		acting.Wait()
		return nil
	})
}

func TestUnpackMustMirrorPack(t *testing.T) {
	right := func(in channel.Incoming) error { return in.Unpack(make([]int32, 2), cheaper, lazy) }
	mistakes := []struct {
		text   string
		unpack func(channel.Incoming) error
	}{
		{"packed as 8 bytes of int32 with SendCheaper and ReceiveCheaper, but is unpacked as 12", func(in channel.Incoming) error {
			return in.Unpack(make([]int32, 3), cheaper, lazy)
		}},
		{"of float32", func(in channel.Incoming) error { return in.Unpack(make([]float32, 2), cheaper, lazy) }},
		{"SendLater and ReceiveExpress", func(in channel.Incoming) error { return in.Unpack(make([]int32, 2), later, express) }},
		{"piece 1 ", func(in channel.Incoming) error {
			return errors.Join(right(in), in.Unpack(make([]int32, large+1), cheaper, lazy))
		}},
		{"has 2 pieces, but only 1", right},
		{"has only 2 pieces", func(in channel.Incoming) error {
			return errors.Join(right(in), in.Unpack(make([]int32, large), cheaper, lazy), right(in))
		}},
	}
	onChannel(t, 2, func(t testing.TB, world *mpi.Comm, ch *channel.Channel) error {
		for _, mistake := range mistakes {
			if world.Rank() == 0 {
				out := ch.BeginPacking(1)
				out.Pack(filled(2, 1), cheaper, lazy)
				out.Pack(filled(large, 1), cheaper, lazy)
				if err := out.End(); err != nil {
					return err
				}
				continue
			}
			in, err := ch.BeginUnpacking()
			if err != nil {
				return err
			}
			_ = mistake.unpack(in) // End repeats it
			if err := in.End(); !errors.Is(err, mpi.ErrNotSame) || !strings.Contains(err.Error(), mistake.text) {
				t.Errorf("got %v; want %q", err, mistake.text)
			}
			if err := errors.Join(right(in), in.End()); !errors.Is(err, mpi.ErrRequest) {
				t.Errorf("after End: %v", err)
			}
		}
		return nil
	})
}

// Like pieces share a label, also where a run outgrows its label or its bundle, or is taken in part or as another type.
func TestRunsOfLikePiecesArriveOneByOne(t *testing.T) {
	type wrapped struct{ Value int32 }
	onChannel(t, 2, func(t testing.TB, world *mpi.Comm, ch *channel.Channel) error {
		random, merged := rand.New(rand.NewPCG(1, 2)), 0
		for message := range 30 {
			var counts []int
			for range 1 + random.IntN(5) {
				count := []int{0, 1, 2, 3, 100}[random.IntN(5)]
				counts = append(counts, slices.Repeat([]int{count}, []int{1, 2, 50, 511, 512, 513, 1100}[random.IntN(7)])...)
			}
			taken := []int{len(counts), random.IntN(len(counts))}[message%2]
			if merged += len(counts); world.Rank() == 0 {
				out := ch.BeginPacking(1)
				for i, count := range counts {
					out.Pack(filled(count, int32(i)), safer, express)
				}
				if err := out.End(); err != nil || ch.Counters().Merged != int64(merged) {
					return fmt.Errorf("%+v after %d pieces: %w", ch.Counters(), merged, err)
				}
				continue
			}
			in, err := ch.BeginUnpacking()
			for i, count := range counts[:taken] {
				got, other := make([]int32, count), make([]wrapped, count)
				if (i+message)%7 != 0 {
					err = errors.Join(err, in.Unpack(got, safer, express))
				} else {
					err = errors.Join(err, in.Unpack(other, safer, express))
					for j := range got {
						got[j] = other[j].Value
					}
				}
				if err != nil || !slices.Equal(got, filled(count, int32(i))) {
					return fmt.Errorf("piece %d of message %d is %v: %w", i, message, got, err)
				}
			}
			want := fmt.Sprintf("has %d pieces, but only %d were", len(counts), taken)
			if message%4 == 3 {
				want = fmt.Sprintf("piece %d from rank 0 was packed as %d bytes", taken, 4*counts[taken])
				if in.Unpack(make([]float32, counts[taken]), safer, express) == nil || in.Unpack(make([]int32, counts[taken]), safer, express) == nil {
					t.Errorf("message %d: a wrong piece, or the one after it, was taken", message)
				}
			}
			if err := in.End(); (err == nil) != (taken == len(counts)) || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("message %d: got %v; want %q", message, err, want)
			}
		}
		return nil
	})
}

func TestChannelsAreClosedWorlds(t *testing.T) {
	onChannel(t, 1, func(t testing.TB, world *mpi.Comm, first *channel.Channel) error {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		second, err := channel.Open(world.WithContext(ctx))
		if err != nil {
			return err
		}
		refused := second.BeginPacking(0)
		refused.Pack([]string{"pointers"}, cheaper, lazy)
		if err, noRank := refused.End(), second.BeginPacking(1).End(); !errors.Is(err, mpi.ErrType) || !errors.Is(noRank, mpi.ErrRank) {
			t.Errorf("got %v and %v", err, noRank)
		}
		err = first.BeginPacking(0).End()
		onWorld, _, _ := world.Iprobe(mpi.AnySource, mpi.AnyTag)
		if _, onSecond, _ := second.Poll(); onSecond || onWorld {
			t.Error("the message shows outside its channel")
		}
		if _, err := second.BeginUnpacking(); !errors.Is(err, context.Canceled) {
			t.Errorf("with an ended context: %v", err)
		}
		in, found, failure := first.Poll()
		if !found {
			t.Error("Poll does not find the message")
		}
		return errors.Join(err, failure, in.End())
	})
}
