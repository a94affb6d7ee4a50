//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func init() {
	programs["ordeal"] = func(world *mpi.Comm) error {
		history, err := newOrdeal(uint64(numberArgument())).run(world, func() { _ = unix.Kill(os.Getpid(), unix.SIGKILL) })
		fmt.Println(history)
		return err
	}
	programs["recover"] = shrinkAfterLoss
	programs["respawn"] = replaceTheDead
	programs["quarrel"] = cutTheLink
	programs["die-late"] = dieLate
	programs["forget"] = forgetToRevoke
}

// shrinkAfterLoss has the rank of its second argument do as its third says.
func shrinkAfterLoss(world *mpi.Comm) error {
	if victim := numberArgument(); world.Rank() == victim || victim < 0 {
		switch os.Args[3] {
		case "panic":
			panic("out of cheese")
		case "exit":
			os.Exit(3)
		case "hang":
			_ = os.WriteFile("victim.pid", []byte(strconv.Itoa(os.Getpid())), 0o666) // the script waits for it
			time.Sleep(time.Hour)
		}
	}
	_, err := world.Recv([]int{}, numberArgument(), 0)
	dead, _ := world.FailedRank(err)
	survivors, err := world.Shrink()
	if err == nil {
		fmt.Printf("rank %d is dead; %d are left\n", dead, survivors.Size())
	}
	return err
}

// dieLate has the last rank panic once the others need it no more. Rank 0 waits
// for the launcher to say so, and then makes the call that the argument names.
func dieLate(world *mpi.Comm) error {
	last := world.Size() - 1
	if world.Rank() == last {
		panic("while writing the results")
	}
	for said := []byte(nil); !bytes.Contains(said, []byte("panic")); time.Sleep(time.Millisecond) {
		said, _ = os.ReadFile("err")
	}
	for err := error(nil); err == nil && world.Rank() == 0; {
		switch os.Args[2] {
		case "send":
			err = world.Ssend([]int{}, last, 0)
		case "wildcard":
			_, err = world.Recv([]int{}, mpi.AnySource, 0)
		case "barrier":
			err = world.Barrier()
		case "ask":
			if failed, _ := world.FailedRanks(); len(failed) > 0 {
				return nil
			}
		default:
			return nil
		}
	}
	return nil
}

// replaceTheDead kills rank 1 and then its replacement, and spawns another each time.
func replaceTheDead(world *mpi.Comm) (err error) {
	c, round := world, numberArgument()
	if parent := world.Parent(); parent != nil {
		c, err = parent.Merge(true)
	}
	for ; err == nil && round < 2; round++ {
		if _, _ = c.Agree(true); c.Rank() == round+1 { // all have merged
			_ = unix.Kill(os.Getpid(), unix.SIGKILL)
		}
		if err = c.Barrier(); !errors.Is(err, mpi.ErrProcAborted) {
			return fmt.Errorf("a barrier without a rank gave: %w", err)
		}
		if c, err = c.Shrink(); err == nil {
			c, err = c.Spawn(0, mpi.Command{Path: "program", Args: []string{"respawn", strconv.Itoa(round + 1)}, Ranks: 1})
		}
		if err == nil {
			c, err = c.Merge(false)
		}
	}
	if err != nil {
		return err
	}
	sum, err := c.AllreduceOne(c.Rank(), mpi.Sum)
	fmt.Println("the ranks add up to", sum)
	return err
}

// cutTheLink makes rank 0 and the others take each other for dead, by replacing the datagram
// sockets with which shared memory finds that a process lives.
func cutTheLink(world *mpi.Comm) error {
	for other := 1; other < world.Size(); other++ {
		if world.Rank() == 0 || world.Rank() == other {
			peer := other - world.Rank()
			if _, err := world.Sendrecv([]int{}, peer, 1, []int{}, peer, 1); err != nil && world.Rank() == 0 {
				return err
			}
		}
	}
	for fd := 0; fd < 256 && world.Rank() == 0; fd++ {
		if kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE); kind == unix.SOCK_DGRAM {
			useless, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
			_ = unix.Dup2(useless, fd) // the script shows whether it has worked
		}
	}
	_, lost := world.Recv([]int{}, max(1-world.Rank(), 0), 0)
	survivors, err := world.Shrink()
	if err == nil {
		fmt.Println(errors.Is(lost, mpi.ErrProcAborted), survivors.Size(), "is left")
	}
	return err
}

// forgetToRevoke leaves rank 2 waiting for rank 1, which has gone on to shrink.
func forgetToRevoke(world *mpi.Comm) (err error) {
	switch world.Rank() {
	case 0:
		_ = world.Send([]int{}, 2, 0) // which stays unreceived
		world.Issend([]int{}, 1, 0)
		os.Exit(3)
	case 1:
		_, err = world.Shrink()
	default:
		_, err = world.Recv([]int{}, 1, 0)
	}
	return err
}

// An ordeal is rounds of mixed traffic. One rank dies at a random moment, and
// in every other ordeal a second one dies while the others recover.
type ordeal struct {
	seed          uint64
	ranks         int
	first, second int // second may be no rank
	round         int // in which the first one's fuse is lit
	fuses         [2]time.Duration
}

const ordealRounds, stepsPerRound = 6, 4

func newOrdeal(seed uint64) ordeal {
	random := rand.New(rand.NewPCG(seed, 0))
	o := ordeal{seed: seed, ranks: 5 + random.IntN(7), round: random.IntN(ordealRounds)}
	victims := random.Perm(o.ranks)
	if random.IntN(3) == 0 { // the roots of the agreement, one after the other
		victims = []int{0, 1}
	}
	if o.first, o.second = victims[0], victims[1]; random.IntN(2) == 0 {
		o.second = -1
	}
	o.fuses = [2]time.Duration{time.Duration(random.IntN(1 << (12 + random.IntN(13)))), time.Duration(random.IntN(1 << (10 + random.IntN(12))))}
	return o
}

// run returns what was agreed in each round, which must be the same on all survivors.
func (o ordeal) run(world *mpi.Comm, die func()) (history string, err error) {
	c, lit, dead := world, false, make(chan struct{})
	light := func(rank int, fuse time.Duration) {
		if world.Rank() == rank && !lit {
			lit = true
			time.AfterFunc(fuse, func() {
				defer close(dead)
				die()
			})
		}
	}
	for round := 0; round < ordealRounds; {
		if round == o.round {
			light(o.first, o.fuses[0])
		}
		random := rand.New(rand.NewPCG(o.seed, uint64(round+1)))
		var trouble error
		for step := 0; step < stepsPerRound && trouble == nil; step++ {
			trouble = traffic[random.IntN(len(traffic))](c, 1<<random.IntN(18), random.IntN(1000))
		}
		if trouble != nil {
			if _, named := world.FailedRank(trouble); !named && !errors.Is(trouble, mpi.ErrRevoked) {
				return history, trouble
			}
			light(o.second, o.fuses[1])
			if err := c.Revoke(); err != nil {
				return history, err
			}
		}
		if lit && round == ordealRounds-1 {
			<-dead
		}
		good, err := c.Agree(trouble == nil)
		if history += fmt.Sprintf("%d:%t:%t ", c.Size(), good, err == nil); good && err == nil {
			round++
			continue
		}
		if err != nil && !errors.Is(err, mpi.ErrProcAborted) {
			return history, err
		}
		light(o.second, o.fuses[1])
		if c, err = c.Shrink(); err != nil {
			return history, err
		}
	}
	return history + fmt.Sprint("left ", c.Size()), nil
}

// filled returns numbers that depend on their place and a salt.
func filled(n, salt int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i + salt
	}
	return values
}

func expectValues(what string, got, want []int, err error) error {
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s gave a wrong result", what)
	}
	return err
}

func around(c *mpi.Comm, distance int) int { return (c.Rank() + c.Size() + distance) % c.Size() }

// traffic is steps that check their results.
var traffic = []func(c *mpi.Comm, n, salt int) error{
	func(c *mpi.Comm, n, salt int) error {
		got := make([]int, n)
		err := mpi.Waitall(c.Irecv(got, around(c, -1), 0), c.Isend(filled(n, salt+c.Rank()), around(c, 1), 0))
		return expectValues("a ring", got, filled(n, salt+around(c, -1)), err)
	},
	func(c *mpi.Comm, n, salt int) error {
		got, sending := make([]int, n), c.Issend(filled(n, salt+c.Rank()), around(c, 2), 1)
		m, err := c.Mprobe(mpi.AnySource, 1)
		if err != nil {
			return err
		}
		s, err := m.Recv(got)
		return cmp.Or(expectValues("a wildcard", got, filled(n, salt+s.Source), err), mpi.Waitall(sending))
	},
	func(c *mpi.Comm, n, salt int) error {
		values := filled(n, salt+c.Rank())
		return expectValues("Allreduce", values, filled(n, salt+c.Size()-1), c.Allreduce(values, values, mpi.Max))
	},
	func(c *mpi.Comm, n, salt int) error {
		values, root := filled(n, salt+c.Rank()), salt%c.Size()
		return expectValues("Ibcast", values, filled(n, salt+root), mpi.Waitall(c.Ibcast(values, root), c.Ibarrier()))
	},
	func(c *mpi.Comm, n, salt int) error {
		n = n/16 + 1
		got, want := make([]int, n*c.Size()), []int(nil)
		for rank := range c.Size() {
			want = append(want, filled(n, salt*rank+n*c.Rank())...)
		}
		return expectValues("Alltoall", got, want, c.Alltoall(filled(len(got), salt*c.Rank()), got))
	},
	func(c *mpi.Comm, _, _ int) error {
		half, err := c.Split(c.Rank()%2, 0)
		if err != nil {
			return err
		}
		return expectValues("Split", []int{half.Rank()}, []int{c.Rank() / 2}, half.Free())
	},
	func(c *mpi.Comm, n, salt int) error {
		memory := make([]int, n)
		w, err := c.WinCreate(memory)
		if err != nil {
			return err
		}
		err = inTurn(func() error { return w.Fence() },
			func() error { return w.Put(filled(n, salt+c.Rank()), around(c, 1), 0) },
			func() error { return w.Fence(mpi.ModeNoSucceed) })
		return cmp.Or(expectValues("Put", memory, filled(n, salt+around(c, -1)), err), inTurnUnless(err, w.Free))
	},
	func(c *mpi.Comm, n, salt int) error {
		w, err := c.WinAllocate[int](n)
		if err != nil {
			return err
		}
		got, want := make([]int, n), filled(n, salt)
		for i := range want {
			want[i] *= c.Size()
		}
		err = inTurn(func() error { return w.Lock(mpi.LockExclusive, 0) },
			func() error { return w.Accumulate(filled(n, salt), 0, 0, mpi.Sum) },
			func() error { return w.Unlock(0) }, c.Barrier,
			func() error { return w.LockAll() },
			func() error { return w.Get(got, 0, 0) }, w.UnlockAll, w.Free)
		return expectValues("Accumulate", got, want, err)
	},
	func(c *mpi.Comm, n, salt int) error {
		f, err := c.FileOpen("ordeal", mpi.ModeCreate|mpi.ModeReadWrite)
		if err != nil {
			return err
		}
		n = n/16 + 1
		got, place := make([]int, n), func(rank int) int64 { return int64(8 * n * rank) }
		err = inTurn(func() error { return f.SetAtomicity(salt%2 == 0) },
			func() error { return f.WriteShared([]int{salt}) }, f.Sync, c.Barrier,
			func() error { return f.WriteAtAll(filled(n, salt+c.Rank()), place(c.Rank())) }, f.Sync, c.Barrier, f.Sync,
			func() error { _, err := f.ReadAtAll(got, place(around(c, 1))); return err })
		return expectValues("a file", got, filled(n, salt+around(c, 1)), cmp.Or(err, f.Close()))
	},
}

func inTurn(calls ...func() error) error { return inTurnUnless(nil, calls...) }

func inTurnUnless(err error, calls ...func() error) error {
	for i := 0; err == nil && i < len(calls); i++ {
		err = calls[i]()
	}
	return err
}

// judge checks the histories of those who have finished. Victims take their neighbours in a process with them.
func (o ordeal) judge(histories []string, ranksPerProcess int) error {
	left := 0
	for rank := range o.ranks {
		if process := rank / ranksPerProcess; process != o.first/ranksPerProcess && (o.second < 0 || process != o.second/ranksPerProcess) {
			left++
		}
	}
	if len(histories) != left || len(slices.Compact(slices.Clone(histories))) != 1 || !strings.HasSuffix(histories[0], fmt.Sprint("left ", left)) {
		return fmt.Errorf("%+v: want %d equal histories, got\n%s", o, left, strings.Join(histories, "\n"))
	}
	return nil
}

func ordeals(usual int) uint64 {
	if os.Getenv("NAVETTE_TEST_LARGE") != "" {
		return 200
	}
	return uint64(usual)
}

// threeSites returns a site file for so many ranks.
func threeSites(ranks int) (text string) {
	for site := range 3 {
		text += fmt.Sprintf("[[site]]\nname = \"site%d\"\nhosts = [\"localhost:%d\"]\n", site, (ranks+site)/3)
	}
	return text
}

func TestProcessesKilledAtRandomMoments(t *testing.T) {
	type way struct {
		name, flags     string
		ranksPerProcess int
	}
	ways := []way{{"shm", "--transport shm", 1}, {"tcp", "--transport tcp", 1}, {"goroutines", "--ranks-per-process 2", 2}, {"sites", "--sites sites.toml", 1}}
	if job.HasLibfabric {
		ways = append(ways, way{"libfabric", "--transport ofi --ofi-provider tcp --interfaces lo", 1})
	}
	for i, way := range ways {
		for round := range ordeals(1) {
			seed := round*uint64(len(ways)) + uint64(i)
			t.Run(fmt.Sprint(way.name, "/", seed), func(t *testing.T) {
				o, dir, flags := newOrdeal(seed), t.TempDir(), way.flags
				if way.name != "sites" {
					flags += fmt.Sprint(" -n ", o.ranks)
				} else if err := os.WriteFile(dir+"/sites.toml", []byte(threeSites(o.ranks)), 0o600); err != nil {
					t.Fatal(err)
				}
				cmd := exec.Command("navette", strings.Fields(fmt.Sprint("run --survive --timeout 120 --get-stack-traces ", flags, " program ordeal ", seed))...)
				var stderr strings.Builder
				cmd.Dir, cmd.Stderr = dir, &stderr
				out, err := cmd.Output()
				if err = cmp.Or(err, o.judge(strings.Split(strings.TrimSpace(string(out)), "\n"), way.ranksPerProcess)); err != nil {
					t.Errorf("%v\n%s", err, &stderr)
				}
			})
		}
	}
}

func TestGoroutineRanksKilledAtRandomMoments(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range ordeals(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			o := newOrdeal(seed + 1000)
			var histories []string
			var mu sync.Mutex
			mpitest.Run(t, o.ranks, func(t testing.TB, world *mpi.Comm) error {
				history, err := o.run(world, func() { mpitest.Kill(t, world.Rank()) })
				if mu.Lock(); err == nil {
					histories = append(histories, history)
				}
				mu.Unlock()
				return err
			}, mpitest.Survive(), []mpitest.Option{mpitest.RanksPerProcess(o.ranks), mpitest.RanksPerProcess(2), mpitest.Delays(seed)}[seed%3])
			if err := o.judge(histories, 1); err != nil {
				t.Error(err)
			}
		})
	}
}
