package mpi_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestCopiesOfARequestAgreeForEver(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		short := world.Irecv(make([]int32, 1), 0, 3)
		duplicate := short
		if err := mpi.Waitall(short, world.Isend(ramp(2, 0), 0, 3), duplicate, mpi.Request{}); !errors.Is(err, mpi.ErrTruncate) {
			t.Errorf("Waitall gave %v", err)
		}
		first, firstErr := short.Wait()
		for range 1000 {
			if err := mpi.Waitall(world.Irecv(make([]int32, 2), 0, 4), world.Isend(ramp(2, 0), 0, 4)); err != nil {
				return err
			}
		}
		if done, again, err := duplicate.Test(); !done || again != first || !errors.Is(err, firstErr) || first.Tag != 3 {
			t.Errorf("first %+v, %v; later %+v, %v", first, firstErr, again, err)
		}
		<-mpi.Request{}.Done()
		return nil
	}, mpitest.Unchecked())
}

func TestOldRequestsKeepTheirOutcomeWhileRecordsAreReused(t *testing.T) {
	onEveryPath(t, 2, func(t testing.TB, world *mpi.Comm) error {
		const rounds = 600 // enough for a record to use up its generations
		sent := func(round int) int { return 3 - round/500*(round%2) }
		var old []mpi.Request
		for round := range rounds {
			other := 1 - world.Rank()
			old = append(old, world.Irecv(make([]int32, 3), other, round))
			if round%100 == 99 {
				old[round-1].Cancel()
				<-old[round/2].Done()
			}
			if err := errors.Join(world.Send(ramp(sent(round), 0), other, round), mpi.Waitall(old[round])); err != nil {
				return err
			}
		}
		for round, r := range old {
			if s, err := r.Wait(); err != nil || s != (mpi.Status{Source: 1 - world.Rank(), Tag: round, Count: sent(round)}) {
				t.Fatalf("round %d: %+v, %v", round, s, err)
			}
		}
		return nil
	})
}

func TestWaitFamilyReturnsEachRequestOnce(t *testing.T) {
	const count = 12
	onEveryPath(t, 2, func(t testing.TB, world *mpi.Comm) error {
		if world.Rank() == 0 {
			err := awaitSignal(world, 1)
			for tag := range count {
				err = errors.Join(err, world.Ssend(ramp(tag, 0), 1, tag))
			}
			return err
		}
		var requests []mpi.Request
		for tag := range count {
			requests = append(requests, world.Irecv(make([]int32, count), 0, tag))
		}
		all := slices.Clone(requests)
		if i, _, _ := mpi.Testany(requests); i != -1 {
			t.Errorf("Testany found %d before any was sent", i)
		}
		if done, _ := mpi.Testall(requests...); done {
			t.Error("Testall is true before any was sent")
		}
		err := signal(world, 0)
		var seen []mpi.Completion
		for range 3 {
			i, s, failure := mpi.Waitany(requests)
			seen, err = append(seen, mpi.Completion{Index: i, Status: s}), errors.Join(err, failure)
		}
		for {
			some, failure := mpi.Waitsome(requests)
			if seen, err = append(seen, some...), errors.Join(err, failure); len(some) == 0 {
				break
			}
		}
		for i, c := range seen {
			if c.Index != i || c.Status.Tag != i || c.Status.Count != i {
				t.Errorf("completion %d is %+v", i, c)
			}
		}
		last, _, _ := mpi.Waitany(requests)
		if done, _ := mpi.Testall(all...); len(seen) != count || last != -1 || !done {
			t.Errorf("%d completions, then index %d, Testall %v", len(seen), last, done)
		}
		return err
	})
}

func TestCancelWithdrawsOnlyWhatHasNotMatched(t *testing.T) {
	onEveryPath(t, 2, func(t testing.TB, world *mpi.Comm) error {
		other := 1 - world.Rank()
		for name, r := range map[string]mpi.Request{
			"receive":     world.Irecv([]int{0}, mpi.AnySource, 1),
			"large send":  world.Isend(make([]byte, 1<<20), other, 2),
			"synchronous": world.Issend([]int{1}, other, 3),
		} {
			r.Cancel()
			if s, err := r.Wait(); !s.Cancelled || err != nil {
				t.Errorf("%s: %+v, %v", name, s, err)
			}
		}
		err := errors.Join(signal(world, other), awaitSignal(world, other))
		got := []int{0}
		matched := world.Irecv(got, other, mpi.AnyTag)
		err = errors.Join(err, world.Ssend([]int{8}, other, 1), signal(world, other), awaitSignal(world, other))
		matched.Cancel()
		if s, _ := matched.Wait(); s.Cancelled || got[0] != 8 {
			t.Errorf("a matched receive: %+v, %v", s, got)
		}
		return err
	})
}

func TestContextEndsAWaitButLosesNothing(t *testing.T) {
	onEveryPath(t, 2, func(t testing.TB, world *mpi.Comm) error {
		if world.Rank() == 0 {
			err := awaitSignal(world, 1)
			if found, _, _ := world.Iprobe(1, mpi.AnyTag); found {
				t.Error("a withdrawn message has arrived")
			}
			return errors.Join(err, world.Send([]int{1}, 1, 1), world.Send([]int{2}, 1, 2))
		}
		first, second := []int{0}, []int{0}
		live := world.Irecv(first, 0, 1)
		last := func(_ any, err error) error { return err }
		for name, call := range map[string]func(context.Context, *mpi.Comm) error{
			"WaitContext": func(ctx context.Context, _ *mpi.Comm) error { return last(live.WaitContext(ctx)) },
			"Recv":        func(_ context.Context, c *mpi.Comm) error { return last(c.Recv(second, 0, 2)) },
			"Probe":       func(_ context.Context, c *mpi.Comm) error { return last(c.Probe(0, 2)) },
			"Mprobe":      func(_ context.Context, c *mpi.Comm) error { return last(c.Mprobe(0, 2)) },
			"Ssend":       func(_ context.Context, c *mpi.Comm) error { return c.Ssend(second, 0, 3) },
			"Sendrecv": func(_ context.Context, c *mpi.Comm) error {
				return last(c.Sendrecv(nil, mpi.ProcNull, 0, second, 0, 2))
			},
			"RecvValue": func(_ context.Context, c *mpi.Comm) error {
				_, _, err := c.RecvValue[string](0, 2)
				return err
			},
		} {
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
			if err := call(ctx, world.WithContext(ctx)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: %v", name, err)
			}
			cancel()
		}
		err := signal(world, 0)
		<-live.Done()
		if _, failure := world.WithContext(t.Context()).Recv(second, 0, 2); failure != nil || first[0] != 1 || second[0] != 2 {
			t.Errorf("got %v and %v, %v", first, second, failure)
		}
		return err
	})
}

func TestTransfersFinishWhileOneSideMakesNoCall(t *testing.T) {
	const count = 1 << 20
	for name, options := range messagePaths() {
		for idle := range 2 {
			t.Run(name, func(t *testing.T) {
				finished := make(chan struct{})
				mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
					var r mpi.Request
					buf := make([]int32, count)
					if world.Rank() == 0 {
						r = world.Isend(ramp(count, 1), 1, 0)
					} else {
						r = world.Irecv(buf, 0, 0)
					}
					sum := []int{1}
					reduced := world.Iallreduce(sum, sum, mpi.Sum)
					if world.Rank() == idle {
						<-finished
					}
					err := mpi.Waitall(r, reduced)
					if world.Rank() != idle {
						close(finished)
					}
					if sum[0] != 2 || world.Rank() == 1 && !slices.Equal(buf, ramp(count, 1)) {
						t.Error("wrong data")
					}
					return err
				}, append([]mpitest.Option{mpitest.Unchecked()}, options...)...)
			})
		}
	}
}

func TestPersistentRequestsRestart(t *testing.T) {
	onEveryPath(t, 2, func(t testing.TB, world *mpi.Comm) error {
		other, out, in := 1-world.Rank(), make([]int32, 5000), make([]int32, 5000)
		receive, err := world.RecvInit(in, other, mpi.AnyTag)
		if err != nil {
			return err
		}
		var lent []mpi.Request
		for tag, prepare := range []func([]int32, int, int, ...mpi.Datatype[int32]) (*mpi.Persistent, error){
			world.SendInit[int32], world.SsendInit[int32], world.BsendInit[int32],
		} {
			send, err := prepare(out, other, tag)
			for round := 0; round < 3 && err == nil; round++ {
				copy(out, ramp(len(out), round))
				err = errors.Join(mpi.Startall(receive, send), mpi.Waitall(send.Request()))
				if s, _ := receive.Wait(); s.Count != len(in) || !slices.Equal(in, out) {
					t.Errorf("tag %d, round %d: %+v, or wrong data", tag, round, s)
				}
			}
			if lent = append(lent, receive.Request()); err != nil {
				return err
			}
		}
		for tag, r := range lent {
			if s, _ := r.Wait(); s.Tag != tag {
				t.Errorf("the request of tag %d now says %+v", tag, s)
			}
		}
		if err := errors.Join(receive.Start(), receive.Start()); !errors.Is(err, mpi.ErrRequest) {
			t.Errorf("a second Start: %v", err)
		}
		receive.Request().Cancel()
		_, err = receive.Wait()
		return err
	})
}

func TestWaitForAFinalizedRankFails(t *testing.T) {
	onEveryPath(t, 4, func(t testing.TB, world *mpi.Comm) error {
		var err error
		switch world.Rank() {
		case 0:
			return world.Send([]int{1}, 3, 0)
		case 1:
			err = world.Ssend([]int{1}, 0, 0)
		case 2:
			_, err = world.Probe(0, 0)
		case 3:
			unused := world.Irecv([]int{0}, 0, 9)
			_, err = world.Recv([]int{0}, 0, 1)
			unused.Cancel()
			if s, _ := unused.Wait(); !s.Cancelled {
				t.Error("a receive that nobody waited for could not be cancelled")
			}
			if _, err := world.Recv([]int{0}, 0, 0); err != nil {
				t.Errorf("what rank 0 sent before it finalized: %v", err)
			}
		}
		if !errors.Is(err, mpi.ErrOther) {
			t.Errorf("got %v", err)
		}
		return nil
	})
}
