package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

type body = func(t testing.TB, world *mpi.Comm) error

// everywhere runs a job that survives, in each way that ranks can be joined.
func everywhere(t *testing.T, ranks int, b body) {
	for name, option := range map[string]mpitest.Option{
		"goroutines": mpitest.RanksPerProcess(ranks),
		"pairs":      mpitest.RanksPerProcess(2),
		"delays":     mpitest.Delays(1),
		"tcp":        mpitest.Setting("transport", "tcp"),
	} {
		t.Run(name, func(t *testing.T) { mpitest.Run(t, ranks, b, mpitest.Survive(), option, mpitest.Unchecked()) })
	}
}

func wantDeath(t testing.TB, c *mpi.Comm, want int, err error) {
	t.Helper()
	if rank, ok := c.FailedRank(err); !errors.Is(err, mpi.ErrProcAborted) || !ok || rank != want {
		t.Errorf("got %v, which names rank %d (%t); want the death of rank %d", err, rank, ok, want)
	}
}

func wantRevoked(t testing.TB, err error) {
	t.Helper()
	if !errors.Is(err, mpi.ErrRevoked) {
		t.Errorf("got %v, want a revocation", err)
	}
}

func errOf[T any](_ T, err error) error { return err }

// dieAfter kills the victim once every other rank has said that it may.
func dieAfter(t testing.TB, world *mpi.Comm, victim int) error {
	const tag = 99
	if world.Rank() != victim {
		return world.Send([]int{}, victim, tag)
	}
	for range world.Size() - 1 {
		if _, err := world.Recv([]int{}, mpi.AnySource, tag); err != nil {
			return err
		}
	}
	mpitest.Kill(t, victim)
	return errors.New("Kill has returned")
}

func TestCallsThatNameADeadRankFailAndOthersWork(t *testing.T) {
	everywhere(t, 3, func(t testing.TB, world *mpi.Comm) error {
		const victim = 1
		var pending []mpi.Request
		if world.Rank() != victim {
			pending = []mpi.Request{
				world.Irecv(make([]int, 1), victim, 0), world.Issend([]int{1}, victim, 0), world.Isend(make([]byte, 4<<20), victim, 0),
			}
		}
		if err := dieAfter(t, world, victim); err != nil {
			return err
		}
		for _, request := range pending {
			wantDeath(t, world, victim, errOf(request.Wait()))
		}
		wantDeath(t, world, victim, world.Send([]int{1}, victim, 0))
		wantDeath(t, world, victim, errOf(world.Recv([]int{1}, victim, 0)))
		wantDeath(t, world, victim, errOf(world.Probe(victim, 0)))
		wantDeath(t, world, victim, world.Barrier())
		wantDeath(t, world, victim, errOf(world.Ibcast([]int{1}, 0).Wait()))
		wantDeath(t, world, victim, errOf(world.Split(0, 0)))
		if failed, err := world.FailedRanks(); err != nil || !slices.Equal(failed, []int{victim}) {
			t.Errorf("failed ranks: %v, %v", failed, err)
		}
		other, got := 2-world.Rank(), []int{-1}
		sending := world.Isend([]int{world.Rank()}, other, 0)
		if _, err := world.Recv(got, other, 0); err != nil || got[0] != other {
			t.Errorf("from a live rank: %v, %v", got, err)
		}
		return errOf(sending.Wait())
	})
}

func TestWildcardsNeedEachDeathAcknowledgedInTheirOwnCommunicator(t *testing.T) {
	everywhere(t, 4, func(t testing.TB, world *mpi.Comm) error {
		pair, err := world.Split(world.Rank()/2, 0)
		if _, err2 := world.Agree(true); err != nil || err2 != nil && !errors.Is(err2, mpi.ErrProcAborted) {
			return errors.Join(err, err2)
		}
		buf := []int{0}
		switch world.Rank() {
		case 1:
			_, err := world.Recv(buf, 0, 0)
			return errors.Join(err, pair.Send(buf, 0, 0), world.Send(buf, 0, 0))
		case 2, 3:
			if _, err := world.Recv(buf, 0, 0); err != nil {
				return err
			}
			mpitest.Kill(t, world.Rank())
		}
		inPair := pair.Irecv(buf, mpi.AnySource, 0)
		for i, victim := range []int{3, 2} {
			waiting := world.Irecv([]int{0}, mpi.AnySource, 0)
			if err := world.Send([]int{}, victim, 0); err != nil {
				return err
			}
			wantDeath(t, world, victim, errOf(waiting.Wait()))
			wantDeath(t, world, victim, errOf(world.Probe(mpi.AnySource, 0)))
			if failed, err := world.AckFailed(); err != nil || !slices.Equal(failed, []int{3, 2}[:i+1]) {
				t.Errorf("acknowledged %v, %v", failed, err)
			}
		}
		return errors.Join(world.Send([]int{}, 1, 0), errOf(world.Recv([]int{0}, mpi.AnySource, 0)), errOf(inPair.Wait()))
	})
}

func TestRevokeEndsEveryKindOfWaitOnThatCommunicatorAlone(t *testing.T) {
	waits := []func(c *mpi.Comm) error{
		func(c *mpi.Comm) error { return errOf(c.Recv([]int{0}, 0, 0)) },
		func(c *mpi.Comm) error { return errOf(c.Recv([]int{0}, mpi.AnySource, 0)) },
		func(c *mpi.Comm) error { return errOf(c.Probe(0, 0)) },
		func(c *mpi.Comm) error { return c.Ssend([]int{0}, 0, 0) },
		func(c *mpi.Comm) error { return c.Send(make([]byte, 4<<20), 0, 0) },
		func(c *mpi.Comm) error { return c.Barrier() },
		func(c *mpi.Comm) error {
			barrier, err := c.BarrierInit()
			if err != nil {
				return err
			}
			return errors.Join(barrier.Start(), errOf(barrier.Wait()))
		},
		func(c *mpi.Comm) error {
			parts, err := c.PrecvInit(make([]int, 2), 2, 0, 0)
			if err != nil {
				return err
			}
			return errors.Join(parts.Start(), errOf(parts.Wait()))
		},
		func(c *mpi.Comm) error {
			ch, err := channel.Open(c)
			if err != nil {
				return err
			}
			return errOf(ch.BeginUnpacking())
		},
		func(c *mpi.Comm) error { return errOf(c.WinAllocate[int](1)) },
	}
	job := func(t testing.TB, world *mpi.Comm) error {
		c, err := world.Dup()
		if err = errors.Join(err, world.Barrier()); err != nil {
			return err
		}
		if world.Rank() == 0 {
			err = errors.Join(errOf(world.Agree(true)), c.Revoke())
		} else {
			agreed := world.Iagree(true)
			wantRevoked(t, waits[world.Rank()-1](c))
			_, err = agreed.Wait()
		}
		wantRevoked(t, c.Send([]int{0}, 0, 0))
		wantRevoked(t, c.Send([]int{0}, mpi.ProcNull, 0))
		wantRevoked(t, errOf(c.Recv([]int{0}, mpi.ProcNull, 0)))
		wantRevoked(t, errOf(c.Dup()))
		if !c.IsRevoked() || world.IsRevoked() {
			t.Errorf("revoked: the duplicate %t, the world %t", c.IsRevoked(), world.IsRevoked())
		}
		fresh, err2 := c.Shrink()
		if err = errors.Join(err, err2, world.Barrier()); err != nil {
			return err
		}
		return wantRanks(fresh, world, count(world.Size()))
	}
	everywhere(t, len(waits)+1, job)
	t.Run("without survive", func(t *testing.T) { mpitest.Run(t, len(waits)+1, job, mpitest.Delays(2), mpitest.Unchecked()) })
}

func count(n int, except ...int) (ranks []int) {
	for rank := range n {
		if !slices.Contains(except, rank) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func wantRanks(c, world *mpi.Comm, want []int) error {
	got, err := c.AllgatherOne(world.Rank())
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("the communicator has the world's ranks %v, want %v", got, want)
	}
	return err
}

func TestAgreeReportsADeathUntilAllHaveAcknowledgedIt(t *testing.T) {
	everywhere(t, 4, func(t testing.TB, world *mpi.Comm) error {
		if err := dieAfter(t, world, 0); err != nil {
			return err
		}
		for acknowledger := 1; acknowledger < 4; acknowledger++ {
			all, err := world.Agree(world.Rank() != 2 || acknowledger != 1)
			if wantDeath(t, world, 0, err); all != (acknowledger != 1) {
				t.Errorf("round %d gave %t", acknowledger, all)
			}
			if world.Rank() == acknowledger {
				if _, err := world.AckFailed(); err != nil {
					return err
				}
			}
		}
		one, other := world.Iagree(true), world.Iagree(world.Rank() != 3)
		second, _, otherErr := other.Result()
		first, _, err := one.Result()
		err = errors.Join(err, otherErr)
		if !first || second {
			t.Errorf("two at once gave %t and %t", first, second)
		}
		return err
	})
}

func TestShrinkWorksAgainAndAgain(t *testing.T) {
	const ranks = 12
	everywhere(t, ranks, func(t testing.TB, world *mpi.Comm) (err error) {
		c, victims := world, []int{0, 1, 11, 5}
		for i, victim := range victims {
			if world.Rank() == victim {
				mpitest.Kill(t, victim)
			}
			if c, err = c.Shrink(); err != nil {
				return err
			}
			if err := wantRanks(c, world, count(ranks, victims[:i+1]...)); err != nil {
				return err
			}
			_, _ = c.Agree(true) // so that the next death cannot fail a rank that is still gathering
		}
		return nil
	})
}

func TestAnIntercommunicatorShrinksAndAgreesWithTheOtherSide(t *testing.T) {
	everywhere(t, 5, func(t testing.TB, world *mpi.Comm) error {
		odd := world.Rank() % 2
		side, err := world.Split(odd, 0)
		if err != nil {
			return err
		}
		inter, err := side.IntercommCreate(0, world, 1-odd, 0)
		if err = errors.Join(err, dieAfter(t, world, 0)); err != nil {
			return err
		}
		if inter, err = inter.Shrink(); err != nil {
			return err
		}
		if theirs, err := inter.Agree(world.Rank() != 3); err != nil || theirs != (odd == 1) {
			t.Errorf("the other side said %t, %v", theirs, err)
		}
		both, err := inter.Merge(odd == 1)
		if err != nil {
			return err
		}
		return wantRanks(both, world, []int{2, 4, 1, 3})
	})
}

func TestWindowsFailWhenAMemberDiesAndNewOnesWork(t *testing.T) {
	everywhere(t, 4, func(t testing.TB, world *mpi.Comm) error {
		const victim = 3
		w, err := world.WinAllocate[int64](1)
		if err == nil && world.Rank() == victim {
			err = w.Lock(mpi.LockExclusive, 0)
		}
		if err == nil && world.Rank() == 2 {
			err = w.Lock(mpi.LockShared, victim)
		}
		if _, err2 := world.Agree(true); errors.Join(err, err2, dieAfter(t, world, victim)) != nil {
			return errors.Join(err, err2, errors.New("the set-up has failed"))
		}
		switch world.Rank() {
		case 0:
			err = w.Fence()
		case 1:
			err = w.Lock(mpi.LockShared, 0)
		case 2:
			for err == nil { // a flag that the victim never sets
				_, err = w.FetchAndOp(0, victim, 0, mpi.NoOp)
			}
		}
		wantDeath(t, world, victim, err)

		c, err := world.Shrink()
		if err == nil {
			w, err = c.WinAllocate[int64](1)
		}
		for i := 0; i < 20 && err == nil; i++ {
			err = errors.Join(w.Lock(mpi.LockExclusive, 0), errOf(w.FetchAndOp(1, 0, 0, mpi.Sum)), w.Unlock(0))
		}
		if err = errors.Join(err, c.Barrier()); err == nil && c.Rank() == 0 && w.Local()[0] != 60 {
			t.Errorf("the new window counted %d", w.Local()[0])
		}
		return errors.Join(err, w.Free())
	})
}

func TestASenderIsReleasedFromAMessageThatADeadRankHadClaimed(t *testing.T) {
	everywhere(t, 2, func(t testing.TB, world *mpi.Comm) error {
		if world.Rank() == 1 {
			if _, err := world.Mprobe(0, 0); err != nil {
				return err
			}
			mpitest.Kill(t, 1)
		}
		if err := world.Ssend([]int{1}, 1, 0); err != nil { // it has matched, so either is right
			wantDeath(t, world, 1, err)
		}
		return nil
	})
}

// recorder takes the place of the test, to see what Run reports.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Error(args ...any) { r.errors = append(r.errors, fmt.Sprint(args...)) }

func TestMistakesAreNamed(t *testing.T) {
	survive := []mpitest.Option{mpitest.Survive(), mpitest.Setting("deadlock-after", "50ms"), mpitest.RanksPerProcess(1)}
	for want, test := range map[string]struct {
		body    body
		options []mpitest.Option
	}{
		"needs the option mpitest.Survive()": {func(t testing.TB, _ *mpi.Comm) error { mpitest.Kill(t, 0); return nil }, nil},
		"there is no rank 3":                 {func(t testing.TB, _ *mpi.Comm) error { mpitest.Kill(t, 3); return nil }, survive},
		"an agreement, which every live rank must join": {func(t testing.TB, world *mpi.Comm) error {
			if world.Rank() == 0 {
				mpitest.Kill(t, 0)
			} else if world.Rank() == 1 {
				return errOf(world.Shrink())
			}
			return errOf(world.Recv([]int{0}, 1, 0)) // since rank 1 has forgotten to revoke
		}, survive},
	} {
		r := &recorder{TB: t}
		mpitest.Run(r, 3, test.body, append([]mpitest.Option{mpitest.Unchecked()}, test.options...)...)
		if got := strings.Join(r.errors, "\n"); !strings.Contains(got, want) || strings.Contains(got, "have not finished") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
