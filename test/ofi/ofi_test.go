//go:build ofi && cgo && linux

package ofi

import (
	"errors"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func count(world *mpi.Comm, name string) int {
	c, _ := comm.Unwrap(world)
	for _, counter := range c.Engine().Process().Counters() {
		if counter.Name == "ofi_"+name {
			return int(counter.Value)
		}
	}
	panic("there is no counter " + name)
}

func run(t *testing.T, ranks int, body func(testing.TB, *mpi.Comm) error, options ...mpitest.Option) {
	mpitest.Run(t, ranks, body, append(options, mpitest.RanksPerProcess(1), mpitest.Setting("transport", "ofi"), mpitest.Unchecked())...)
}

func numbers(count int) []int64 {
	data := make([]int64, count)
	for i := range data {
		data[i] = int64(count + i)
	}
	return data
}

// The target of the accesses makes no call until the origin has finished.
func TestWindowsUseRDMA(t *testing.T) {
	const length = 100_000
	for name, create := range map[string]func(*mpi.Comm) (*mpi.Win[int64], error){
		"created":   func(c *mpi.Comm) (*mpi.Win[int64], error) { return c.WinCreate(make([]int64, length)) },
		"allocated": func(c *mpi.Comm) (*mpi.Win[int64], error) { return c.WinAllocate[int64](length) },
	} {
		t.Run(name, func(t *testing.T) {
			finished := make(chan struct{})
			run(t, 2, func(t testing.TB, world *mpi.Comm) error {
				window, err := create(world)
				if err != nil {
					return err
				}
				if world.Rank() == 0 {
					err = putAndGet(t, world, window, length)
					close(finished)
				}
				<-finished
				return errors.Join(err, window.Free())
			}, mpitest.Setting("ofi-force", "local,virt-addr,allocated,prov-key,endpoint"))
		})
	}
}

func putAndGet(t testing.TB, world *mpi.Comm, window *mpi.Win[int64], length int) error {
	if err := window.Lock(mpi.LockExclusive, 1); err != nil {
		return err
	}
	for i, size := range []int{1, 2000, length - 3} {
		out, in := numbers(size), make([]int64, size)
		if err := errors.Join(window.Put(out, 1, 3), window.Flush(1), window.Get(in, 1, 3), window.Flush(1)); err != nil {
			return err
		}
		if puts, gets := count(world, "window_puts"), count(world, "window_gets"); !slices.Equal(in, out) || puts != i+1 || gets != i+1 {
			t.Errorf("%d numbers came back wrong, or RDMA made %d puts and %d gets of %d", size, puts, gets, i+1)
		}
	}
	if large := count(world, "pool_sends") + count(world, "get_sends") + count(world, "put_sends"); large > 0 {
		t.Errorf("%d large frames were sent", large)
	}
	return window.Unlock(1)
}

func TestMessagesTakeThePathOfTheirSize(t *testing.T) {
	run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		for _, c := range []struct {
			size int
			path string
		}{{8<<10 + 1, "pool"}, {64 << 10, "pool"}, {64<<10 + 1, "get"}, {1 << 20, "get"}, {1<<20 + 1, "put"}} {
			data, before := make([]byte, c.size), count(world, c.path+"_sends")
			if world.Rank() == 1 {
				if _, err := world.Recv(data, 0, 0); err != nil {
					return err
				}
			} else if err := world.Send(data, 1, 0); err != nil {
				return err
			} else if count(world, c.path+"_sends") != before+1 {
				t.Errorf("a message of %d bytes did not take the path %s", c.size, c.path)
			}
		}
		return nil
	})
}

func TestPeersAreSetUpOnFirstUseOrAtTheStart(t *testing.T) {
	for when, want := range map[string]int{"first-use": 0, "start": 2} {
		counted := make(chan struct{})
		run(t, 3, func(t testing.TB, world *mpi.Comm) error {
			if world.Rank() == 0 {
				if got := count(world, "peers"); got != want {
					t.Errorf("with %s, %d peers are set up before any message", when, got)
				}
				close(counted)
			}
			<-counted
			return nil
		}, mpitest.Setting("ofi-connect", when))
	}
}
