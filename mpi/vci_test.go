package mpi_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
	"github.com/navette-mpi/navette/mpi/peruse"
)

const testVCIs = 3

// onVCIs gives body the world, and then a duplicate on each further VCI.
func onVCIs(t testing.TB, ranks int, body func(t testing.TB, comms []*mpi.Comm) error, options ...mpitest.Option) {
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
		comms := []*mpi.Comm{world}
		for range testVCIs {
			twin, err := world.Dup()
			if err != nil {
				return err
			}
			comms = append(comms, twin)
		}
		return body(t, comms)
	}, append(options, mpitest.Setting("vcis", strconv.Itoa(testVCIs)), mpitest.Unchecked())...)
}

func overEachPath(t *testing.T, test func(t *testing.T, path mpitest.Option)) {
	paths := map[string]mpitest.Option{"one process": mpitest.RanksPerProcess(2), "delays": mpitest.Delays(1), "tcp": mpitest.Setting("transport", "tcp")}
	if runtime.GOOS == "linux" {
		paths["shm"] = mpitest.Setting("transport", "shm")
	}
	for name, path := range paths {
		t.Run(name, func(t *testing.T) { test(t, path) })
	}
}

func exchangeOn(c *mpi.Comm) error {
	other := 1 - c.Rank()
	for _, length := range []int{1, 1 << 17} {
		out, in := slices.Repeat([]int{c.Rank()}, length), make([]int, length)
		if err := mpi.Waitall(c.Irecv(in, other, 0), c.Isend(out, other, 0)); err != nil {
			return err
		}
		if sum, err := c.AllreduceOne(in[length-1]+1, mpi.Sum); err != nil || sum != 3 {
			return fmt.Errorf("the sum is %d: %w", sum, err)
		}
	}
	return nil
}

func TestCommunicatorGoesOnWhileTheLocksOfAllOthersAreHeld(t *testing.T) {
	overEachPath(t, func(t *testing.T, path mpitest.Option) {
		var arrived, finished sync.WaitGroup
		arrived.Add(2)
		finished.Add(2)
		onVCIs(t, 2, func(_ testing.TB, comms []*mpi.Comm) error {
			free, held := comms[1], slices.Delete(slices.Clone(comms), 1, 2)
			var holding sync.WaitGroup
			for _, c := range held {
				if inner, _ := comm.Unwrap(c); inner.Engine() == inner.Engine().Process().Rank(0) {
					holding.Add(1)
					go inner.Engine().Process().Exclusively(func() {
						holding.Done()
						finished.Wait()
					})
				}
			}
			holding.Wait()
			arrived.Done()
			arrived.Wait()
			defer finished.Done()
			return exchangeOn(free)
		}, path)
	})
}

// completeMixed ends all requests, by one of the calls that take a list.
func completeMixed(requests []mpi.Request, way int) (err error) {
	for mpi.AnyActive(requests) && err == nil {
		switch way {
		case 0:
			return mpi.Waitall(requests...)
		case 1:
			if done, err := mpi.Testall(requests...); done {
				return err
			}
		case 2:
			var i int
			if i, _, err = mpi.Waitany(requests); i < 0 {
				return errors.Join(err, errors.New("Waitany has found no request"))
			}
		case 3:
			_, _, err = mpi.Testany(requests)
		case 4:
			var found []mpi.Completion
			if found, err = mpi.Waitsome(requests); len(found) == 0 || !slices.IsSortedFunc(found, func(a, b mpi.Completion) int { return a.Index - b.Index }) {
				return errors.Join(err, fmt.Errorf("Waitsome has found %v", found))
			}
		default:
			_, err = mpi.Testsome(requests)
		}
	}
	return err
}

func TestListsMayMixTheRequestsOfSeveralVCIs(t *testing.T) {
	overEachPath(t, func(t *testing.T, path mpitest.Option) {
		onVCIs(t, 2, func(t testing.TB, comms []*mpi.Comm) error {
			plan, other := rand.New(rand.NewPCG(1, 2)), 1-comms[0].Rank()
			for round := range 48 {
				var requests []mpi.Request
				inboxes := make([][]int, []int{2, 9, 80}[plan.IntN(3)])
				if plan.IntN(4) == other {
					time.Sleep(2 * time.Millisecond) // so that the other sleeps
				}
				for tag := range inboxes {
					c, length := comms[plan.IntN(len(comms))], []int{1, 1, 1, 10_000}[plan.IntN(4)]
					inboxes[tag] = make([]int, length)
					requests = append(requests, c.Irecv(inboxes[tag], other, tag), mpi.Request{}, c.Isend(slices.Repeat([]int{round<<8 + tag}, length), other, tag))
				}
				if err := completeMixed(requests, round%6); err != nil {
					return err
				}
				for tag, in := range inboxes {
					if in[0] != round<<8+tag || in[len(in)-1] != in[0] {
						t.Fatalf("round %d, tag %d: got %d to %d", round, tag, in[0], in[len(in)-1])
					}
				}
			}
			return nil
		}, path)
	})
}

func TestWaitOnOneVCIAdvancesTheOthers(t *testing.T) {
	overEachPath(t, func(t *testing.T, path mpitest.Option) {
		onVCIs(t, 2, func(_ testing.TB, comms []*mpi.Comm) (err error) {
			long := make([]int, 1<<17)
			if comms[0].Rank() == 0 {
				barrier, send := comms[1].Ibarrier(), comms[2].Isend(long, 1, 0)
				_, err = comms[0].Recv[int](nil, 1, 0)
				return errors.Join(err, mpi.Waitall(barrier, send))
			}
			_, err = comms[2].Recv(long, 0, 0)
			return errors.Join(err, mpi.Waitall(comms[1].Ibarrier()), comms[0].Send[int](nil, 0, 0))
		}, path)
	})
}

func TestWaitanyOutlastsAPeerThatOnlyOneOfItsVCIsWaitsFor(t *testing.T) {
	t.Parallel()
	onVCIs(t, 3, func(t testing.TB, comms []*mpi.Comm) error {
		switch comms[0].Rank() {
		case 1:
			return nil
		case 2:
			time.Sleep(1500 * time.Millisecond) // three looks of the watchdog
			return comms[2].Send[int](nil, 0, 0)
		}
		requests := []mpi.Request{comms[1].Irecv[int](nil, 1, 0), comms[2].Irecv[int](nil, 2, 0)}
		i, _, err := mpi.Waitany(requests)
		if i != 1 {
			t.Errorf("request %d has ended the wait", i)
		}
		requests[0].Cancel()
		return errors.Join(err, mpi.Waitall(requests...))
	})
}

func TestWaitanyFailsOnceThePeersOnAllItsVCIsHaveFinalized(t *testing.T) {
	t.Parallel()
	onVCIs(t, 2, func(t testing.TB, comms []*mpi.Comm) error {
		if comms[0].Rank() == 1 {
			return nil
		}
		requests := []mpi.Request{comms[1].Irecv[int](nil, 1, 0), comms[2].Irecv[int](nil, 1, 0)}
		for mpi.AnyActive(requests) {
			if _, _, err := mpi.Waitany(requests); err == nil || !strings.Contains(err.Error(), "has finalized") {
				t.Errorf("got %v", err)
			}
		}
		return nil
	}, mpitest.Setting("deadlock", "ignore"))
}

type complaints struct {
	testing.TB
	text strings.Builder
}

func (c *complaints) Error(args ...any) { fmt.Fprintln(&c.text, args...) }

func TestDeadlockAcrossVCIsNamesEveryOperation(t *testing.T) {
	said := &complaints{TB: t}
	onVCIs(said, 2, func(_ testing.TB, comms []*mpi.Comm) (err error) {
		if comms[0].Rank() == 0 {
			_, _, err = mpi.Waitany([]mpi.Request{comms[1].Irecv[int](nil, 1, 11), comms[2].Irecv[int](nil, 1, 12)})
			return err
		}
		return comms[3].Ssend[int](nil, 0, 13)
	}, mpitest.Setting("deadlock-after", "30ms"))
	for _, want := range []string{"mpitest: deadlock", "rank 0 waits in Waitany", "tag 11", "tag 12", "rank 1 waits in Ssend"} {
		if !strings.Contains(said.text.String(), want) {
			t.Errorf("%q is not in %s", want, &said.text)
		}
	}
}

func TestDeadlockIsFoundThoughAMessageLiesUnreadOnAnIdleVCI(t *testing.T) {
	overEachPath(t, func(t *testing.T, path mpitest.Option) {
		said := &complaints{TB: t}
		onVCIs(said, 2, func(_ testing.TB, comms []*mpi.Comm) error {
			err, other := exchangeOn(comms[1]), 1-comms[0].Rank()
			time.Sleep(20 * time.Millisecond) // until no timer polls
			err = errors.Join(err, comms[1].Send[int](nil, other, 0))
			_, stuck := comms[0].Recv[int](nil, other, 0)
			return errors.Join(err, stuck)
		}, path, mpitest.Setting("deadlock-after", "30ms"))
		if !strings.HasPrefix(said.text.String(), "mpitest: deadlock") {
			t.Errorf("reported %s", &said.text)
		}
	})
}

func TestFailureOfOneVCIEndsTheWaitsOnAll(t *testing.T) {
	said := &complaints{TB: t}
	onVCIs(said, 1, func(_ testing.TB, comms []*mpi.Comm) error {
		h, err := peruse.Register(comms[1], peruse.ReqActivate, func(*peruse.Spec) { panic("boom") })
		noError(t, errors.Join(err, h.Activate()))
		comms[1].Irecv[int](nil, 0, 0)
		_, err = comms[2].Recv[int](nil, 0, 0)
		return err
	})
	if !strings.Contains(said.text.String(), "boom") {
		t.Errorf("reported %s", &said.text)
	}
}

func TestGroupsOnDifferentVCIsMakeAnIntercommunicator(t *testing.T) {
	onVCIs(t, 2, func(_ testing.TB, comms []*mpi.Comm) error {
		for _, peer := range comms {
			own, err := comms[0].Split(peer.Rank(), 0)
			if err != nil {
				return err
			}
			inter, err := own.IntercommCreate(0, peer, 1-peer.Rank(), 0)
			if err != nil {
				return err
			}
			both, err := inter.Merge(false)
			if err != nil {
				return err
			}
			if err := exchangeOn(both); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestRevocationEndsALeadersWaitOnTheFirstVCI(t *testing.T) {
	onVCIs(t, 2, func(t testing.TB, comms []*mpi.Comm) error {
		own, err := comms[0].Split(comms[0].Rank(), 0)
		if err == nil && comms[0].Rank() == 0 {
			time.AfterFunc(5*time.Millisecond, func() { noError(t, own.Revoke()) })
			if _, err := own.IntercommCreate(0, comms[0], 1, 0); !errors.Is(err, mpi.ErrRevoked) {
				t.Errorf("IntercommCreate: %v", err)
			}
			if _, err := own.CreateGroup(own.Group(), 0); !errors.Is(err, mpi.ErrRevoked) {
				t.Errorf("CreateGroup: %v", err)
			}
		}
		return errors.Join(err, comms[0].Barrier())
	})
}

func TestCallbacksOfSeveralVCIsRunOneAtATime(t *testing.T) {
	const messages = 500
	onVCIs(t, 2, func(t testing.TB, comms []*mpi.Comm) error {
		var threads sync.WaitGroup
		var inside atomic.Int32
		seen := map[uint64]bool{}
		for _, c := range comms {
			threads.Go(func() {
				noError(t, exchangeOn(c)) // which may go on while another attaches
				h, err := peruse.Register(c, peruse.ReqActivate, func(s *peruse.Spec) {
					if inside.Add(1) != 1 || comms[0].Barrier() == nil {
						t.Error("callbacks overlap, or may communicate")
					}
					seen[s.ID] = true
					inside.Add(-1)
				})
				noError(t, errors.Join(err, h.Activate()))
				for range messages {
					_, err := c.Sendrecv[int](nil, 1-c.Rank(), 0, nil, 1-c.Rank(), 0)
					noError(t, err)
				}
			})
		}
		if threads.Wait(); len(seen) != 2*messages*len(comms) {
			t.Errorf("%d requests were seen", len(seen))
		}
		return nil
	})
}

// BenchmarkTwoGoroutines has each drive both ranks of a communicator of its own, so two cores are enough.
func BenchmarkTwoGoroutines(b *testing.B) {
	for _, vcis := range []string{"0", "2"} {
		b.Run("vcis="+vcis, func(b *testing.B) {
			withBothRanks(b, func(first, second *mpi.Comm) {
				var threads sync.WaitGroup
				for range 2 {
					from, err := first.Dup()
					to, err2 := second.Dup()
					noError(b, errors.Join(err, err2))
					threads.Go(func() {
						buf := []int64{1}
						for range b.N {
							noError(b, from.Send(buf, 1, 0))
							_, err := to.Recv(buf, 0, 0)
							noError(b, err)
						}
					})
				}
				threads.Wait()
			}, mpitest.Setting("vcis", vcis))
		})
	}
}
