package dynamic

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

type job struct {
	ranks   int
	body    func(t testing.TB, world *mpi.Comm) error
	options []mpitest.Option
}

func together(t *testing.T, jobs ...job) {
	var running sync.WaitGroup
	for i, j := range jobs {
		running.Go(func() {
			t.Run(fmt.Sprint("job", i), func(t *testing.T) {
				mpitest.Run(t, j.ranks, j.body, append([]mpitest.Option{mpitest.Unchecked()}, j.options...)...)
			})
		})
	}
	running.Wait()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A rendezvous passes a port's name between the last ranks of two jobs.
type rendezvous chan string

func (r rendezvous) accept(c *mpi.Comm) *mpi.Comm {
	var port *mpi.Port
	if c.Rank() == c.Size()-1 {
		port = must(c.OpenPort())
		defer func() { check(port.Close()) }()
		r <- port.Name()
	}
	return must(c.Accept(port, c.Size()-1))
}

func (r rendezvous) connect(c *mpi.Comm) *mpi.Comm {
	name := ""
	if c.Rank() == c.Size()-1 {
		name = <-r
	}
	return must(c.Connect(name, c.Size()-1))
}

func exercise(t testing.TB, all *mpi.Comm, size int) {
	rank := all.Rank()
	if sum := must(all.AllreduceOne(rank, mpi.Sum)); all.Size() != size || sum != size*(size-1)/2 {
		t.Fatalf("the ranks of %d add up to %d; want %d ranks", all.Size(), sum, size)
	}
	for _, block := range []int{1, 40 << 10} {
		send, recv := slices.Repeat([]int{rank}, size*block), make([]int, size*block)
		check(all.Alltoall(send, recv))
		for i, from := range recv {
			if from != i/block {
				t.Fatalf("element %d of blocks of %d is from rank %d", i, block, from)
			}
		}
	}
	half := must(all.Split(rank%2, -rank))
	if first := must(half.BcastOne(rank, 0)); first != size-1-(size-1+rank)%2 {
		t.Errorf("the half of rank %d begins with rank %d", rank, first)
	}
	host := must(all.SplitType(mpi.SameHost, 0))
	if hops := must(all.Hops(0, size-1)); host.Size() != size || hops != 0 || must(all.Location(size-1)).Host == "" {
		t.Errorf("%d of %d ranks share the host, %d hops apart", host.Size(), size, hops)
	}
	for _, win := range []*mpi.Win[int64]{must(all.WinAllocate[int64](1)), must(all.WinCreate(make([]int64, 1)))} {
		for target := range size {
			check(win.Lock(mpi.LockExclusive, target))
			must(win.FetchAndOp(1, target, 0, mpi.Sum))
			check(win.Unlock(target))
		}
		check(win.Fence())
		if got := win.Local()[0]; got != int64(size) {
			t.Errorf("%d of %d ranks have added to the window", got, size)
		}
		check(win.Free())
	}
}

func TestMergedJobsServeEverything(t *testing.T) {
	tcp := []mpitest.Option{mpitest.Setting("transport", "tcp")}
	encrypted := append(slices.Clip(tcp), mpitest.Setting("encrypt", "true"))
	for name, c := range map[string]struct {
		server, client []mpitest.Option
		path           string
	}{
		"shared memory":     {nil, nil, "shm"},
		"one side on tcp":   {nil, tcp, "tcp"},
		"encrypted":         {encrypted, encrypted, "tcp"},
		"ranks per process": {[]mpitest.Option{mpitest.RanksPerProcess(3)}, []mpitest.Option{mpitest.RanksPerProcess(2)}, "shm"},
	} {
		t.Run(name, func(t *testing.T) {
			r := make(rendezvous)
			side := func(meet func(*mpi.Comm) *mpi.Comm, high bool) func(testing.TB, *mpi.Comm) error {
				return func(t testing.TB, world *mpi.Comm) error {
					other := meet(world)
					if path := must(other.Path(0)); path != c.path || other.RemoteSize() != 7-world.Size() {
						t.Errorf("%d ranks are reached by %s", other.RemoteSize(), path)
					}
					all := must(other.Merge(high))
					exercise(t, all, 7)
					return errors.Join(all.Disconnect(), other.Disconnect())
				}
			}
			together(t, job{3, side(r.accept, false), c.server}, job{4, side(r.connect, true), c.client})
		})
	}
}

// The outer jobs never share a port, and rank 1 of the middle one meets nobody before the last step.
func TestIntercommCreateIntroducesStrangers(t *testing.T) {
	left, right := make(rendezvous), make(rendezvous)
	finish := func(t testing.TB, inter *mpi.Comm) error {
		exercise(t, must(inter.Merge(false)), 6)
		return nil
	}
	together(t, job{ranks: 2, body: func(t testing.TB, world *mpi.Comm) error {
		withLeft := must(left.accept(world).Merge(false))
		var withRight *mpi.Comm
		if world.Rank() == 0 {
			withRight = must(right.accept(must(world.Self())).Merge(false))
		}
		return finish(t, must(withLeft.IntercommCreate(0, withRight, 1, 7)))
	}}, job{ranks: 2, body: func(t testing.TB, world *mpi.Comm) error {
		return finish(t, must(must(left.connect(world).Merge(true)).IntercommCreate(0, nil, 0, 7)))
	}}, job{ranks: 2, body: func(t testing.TB, world *mpi.Comm) error {
		var withMiddle *mpi.Comm
		if world.Rank() == 0 {
			withMiddle = must(right.connect(must(world.Self())).Merge(true))
		}
		return finish(t, must(world.IntercommCreate(0, withMiddle, 0, 7)))
	}})
}

func TestServerOutlivesItsClients(t *testing.T) {
	r := make(rendezvous)
	const clients = 5
	var server sync.WaitGroup
	defer server.Wait()
	server.Go(func() {
		together(t, job{ranks: 1, body: func(t testing.TB, world *mpi.Comm) error {
			var held []*mpi.Comm
			for range clients {
				held = append(held, r.accept(world))
			}
			for i, client := range held { // all but the last have ended
				if got, _, err := client.RecvValue[int](mpi.AnySource, 0); err != nil || got != i {
					t.Errorf("client %d has sent %d: %v", i, got, err)
				}
			}
			_, err := held[0].Recv([]int{0}, mpi.AnySource, 0)
			wantError(t, err, mpi.ErrOther, "have finalized")
			return nil
		}})
	})
	for i := range clients {
		together(t, job{ranks: 1, body: func(_ testing.TB, world *mpi.Comm) error { return r.connect(world).SendValue(i, 0, 0) }})
	}
}

func TestLongSendThatNobodyWaitsForStillArrives(t *testing.T) {
	for name, leave := range map[string]func(*mpi.Comm) error{
		"finalize": func(*mpi.Comm) error { return nil }, "disconnect": (*mpi.Comm).Disconnect,
	} {
		t.Run(name, func(t *testing.T) {
			r, sent, want := make(rendezvous), make(chan struct{}), slices.Repeat([]int{7}, 1<<18)
			together(t, job{ranks: 1, body: func(t testing.TB, world *mpi.Comm) error {
				other, got := r.accept(world), make([]int, len(want))
				<-sent
				if must(other.Recv(got, 0, 0)); !slices.Equal(got, want) {
					t.Error("the message is damaged")
				}
				return leave(other)
			}}, job{ranks: 1, body: func(_ testing.TB, world *mpi.Comm) error {
				other := r.connect(world)
				other.Isend(want, 0, 0)
				close(sent)
				return leave(other)
			}})
		})
	}
}

func TestJoinLeavesTheConnectionClean(t *testing.T) {
	side := func(end net.Conn, own byte) job {
		return job{ranks: 1, body: func(t testing.TB, world *mpi.Comm) error {
			pair := must(world.Join(end))
			exercise(t, must(pair.Merge(own == 1)), 2)
			go end.Write([]byte{own}) //nolint:errcheck // the reader tells
			next := []byte{9}
			if must(io.ReadFull(end, next)); next[0] != 1-own {
				t.Errorf("the connection goes on with %d", next[0])
			}
			return pair.Disconnect()
		}}
	}
	a, b := net.Pipe()
	together(t, side(a, 0), side(b, 1))
}
