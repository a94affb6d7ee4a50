// Probe is the MPI program of the cluster tests. Its first argument says what the ranks do.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

var modes = map[string]func(world *mpi.Comm) error{
	"exchange":   exchange,
	"hold":       hold,
	"checkpoint": checkpoint,
	"arguments":  arguments,
	"locate":     locate,
	"nest":       nest,
	"spawn":      spawn,
	"layout":     layout,
	"semantics":  semantics,
	"convert":    convert,
	"stream":     stream,
	"files":      files,
	"bounce":     bounce,
	"abort":      func(world *mpi.Comm) error { return lastRank(func() error { world.Abort(7); return nil })(world) },
	"fail":       lastRank(func() error { return errors.New("out of cheese") }),
	"vanish":     lastRank(func() error { os.Exit(0); return nil }),
}

func main() {
	if len(os.Args) < 2 || modes[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: probe", strings.Join(slices.Sorted(maps.Keys(modes)), "|"))
		os.Exit(2)
	}
	mpi.Main(modes[os.Args[1]])
}

const blockSize = 1 << 20

func block(from, to int) []byte {
	b := make([]byte, blockSize)
	_, _ = rand.NewChaCha8([32]byte{byte(from), byte(to)}).Read(b)
	return b
}

// exchange passes a different MiB between every two ranks, and checks it.
func exchange(world *mpi.Comm) error {
	me, size := world.Rank(), world.Size()
	received := make([]byte, blockSize)
	for step := range size {
		to, from := (me+step)%size, (me+size-step)%size
		sending := world.Isend(block(me, to), to, 0)
		if err := mpi.Waitall(sending, world.Irecv(received, from, 0)); err != nil {
			return err
		}
		if !bytes.Equal(received, block(from, me)) {
			return fmt.Errorf("the block from rank %d is damaged", from)
		}
	}
	ranks, err := world.AllreduceOne(1, mpi.Sum)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	fmt.Printf("rank %d of %d on %s\n", me, ranks, host)
	return err
}

// hold keeps communicating until something ends the job.
func hold(world *mpi.Comm) error {
	err := ready(world)
	for ; err == nil; time.Sleep(20 * time.Millisecond) {
		err = world.Barrier()
	}
	return err
}

func ready(world *mpi.Comm) error {
	err := world.Barrier()
	fmt.Println("ready")
	return err
}

// checkpoint waits for SIGTERM, and then counts the signals of all ranks.
func checkpoint(world *mpi.Comm) error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM)
	if err := ready(world); err != nil {
		return err
	}
	<-signals
	if err := exchange(world); err != nil {
		return err
	}
	total, err := world.AllreduceOne(1+len(signals), mpi.Sum)
	fmt.Println("saved after", total, "signals")
	return err
}

func arguments(*mpi.Comm) error {
	_, err := fmt.Printf("%q %q\n", os.Args[2:], os.Getenv("PROBE"))
	return err
}

func locate(world *mpi.Comm) (err error) {
	all := make([]mpi.Location, world.Size())
	for rank := 0; rank < len(all) && err == nil; rank++ {
		all[rank], err = world.Location(rank)
	}
	fmt.Println(world.Rank(), "sees", all)
	return err
}

var firstEnvironment = os.Environ()

// nest starts an MPI program with the variables from before this one joined, as Python would.
func nest(world *mpi.Comm) error {
	child := exec.Command(os.Args[0], "exchange")
	child.Env, child.Stdout, child.Stderr = firstEnvironment, os.Stdout, os.Stderr
	return errors.Join(child.Run(), world.Barrier())
}

// spawn starts two more ranks, and merges with them.
func spawn(world *mpi.Comm) (err error) {
	others := world.Parent()
	spawned := others != nil
	if !spawned {
		if others, err = world.Spawn(0, mpi.Command{Path: os.Args[0], Args: os.Args[1:], Ranks: 2}); err != nil {
			return err
		}
	}
	all, err := others.Merge(spawned)
	if err != nil {
		return err
	}
	return errors.Join(exchange(all), all.Disconnect(), others.Disconnect())
}

// lastRank ends the last rank while the others wait for it, before any has talked to it.
func lastRank(end func() error) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		last := world.Size() - 1
		if world.Rank() == last {
			return end()
		}
		_, err := world.Recv(make([]byte, 1), last, 0)
		return err
	}
}
