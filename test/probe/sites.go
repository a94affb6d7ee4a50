package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/navette-mpi/navette/mpi"
)

// layout prints what each rank can see of the job, after a message between every two.
func layout(world *mpi.Comm) error {
	site, err := world.SplitType(mpi.SameSite, 0)
	if err != nil {
		return err
	}
	here, err := world.Location(world.Rank())
	paths := make([]string, world.Size())
	for rank := 0; rank < len(paths) && err == nil; rank++ {
		paths[rank], err = world.Path(rank)
	}
	if err != nil {
		return err
	}
	fmt.Printf("rank %d: %d/%d at site %d %s on %s, program %d %s, paths %s\n", world.Rank(), site.Rank(), site.Size(),
		here.Site, os.Getenv("NAVETTE_SITE"), here.Host, here.Program, runtime.GOARCH, strings.Join(paths, " "))
	return world.Barrier()
}

// semantics checks order, wildcards, synchronous sends and cancelling, between rank 0 and all others.
func semantics(world *mpi.Comm) error {
	for _, check := range []func(*mpi.Comm) error{keepOrder, waitForTheReceiver, cancelSend, exchange} {
		if err := errors.Join(check(world), world.Barrier()); err != nil {
			return err
		}
	}
	return nil
}

func keepOrder(world *mpi.Comm) error {
	const messages = 40
	length := func(i int) int { return 1 + i%4*i%4*20_000 + i%7*3000 } // eager and not
	if world.Rank() > 0 {
		var sends []mpi.Request
		for i := range messages {
			numbers := make([]int32, length(i))
			numbers[len(numbers)-1] = int32(i)
			sends = append(sends, world.Isend(numbers, 0, i%3))
		}
		return mpi.Waitall(sends...)
	}
	next := make([]int, world.Size())
	for range messages * (world.Size() - 1) {
		numbers, status, err := world.RecvAlloc[int32](mpi.AnySource, mpi.AnyTag)
		if err != nil {
			return err
		}
		if i := next[status.Source]; len(numbers) != length(i) || int(numbers[len(numbers)-1]) != i || status.Tag != i%3 {
			return fmt.Errorf("message %d of rank %d is out of order", i, status.Source)
		}
		next[status.Source]++
	}
	return nil
}

func waitForTheReceiver(world *mpi.Comm) error {
	if world.Rank() == 0 {
		err := errors.Join(world.Barrier(), world.Barrier())
		for from := 1; from < world.Size() && err == nil; from++ {
			_, err = world.Recv(make([]byte, 1), from, 0)
		}
		return err
	}
	sending := world.Issend([]byte{1}, 0, 0)
	if err := world.Barrier(); err != nil {
		return err
	}
	if done, _, _ := sending.Test(); done {
		return errors.New("a synchronous send ended before its receive began")
	}
	return errors.Join(world.Barrier(), mpi.Waitall(sending))
}

func cancelSend(world *mpi.Comm) error {
	if world.Rank() > 0 {
		sending := world.Issend([]byte{1}, 0, 0)
		sending.Cancel()
		if status, err := sending.Wait(); err != nil || !status.Cancelled {
			return errors.Join(errors.New("a send that nobody receives was not cancelled"), err)
		}
	}
	if err := world.Barrier(); err != nil {
		return err
	}
	found, _, err := world.Iprobe(mpi.AnySource, mpi.AnyTag)
	if found {
		return errors.New("a cancelled message is still there")
	}
	return errors.Join(err, world.Barrier())
}

// stream passes checked blocks round a ring, and goes on for some rounds after a file has appeared.
func stream(world *mpi.Comm) error {
	me, size := world.Rank(), world.Size()
	to, from := (me+1)%size, (me+size-1)%size
	sent, wanted, received := block(me, to), block(from, me), make([]byte, blockSize)
	for round, left := 0, 5; left > 0; round++ {
		sent[round%blockSize]++
		wanted[round%blockSize]++
		if _, err := world.Sendrecv(sent, to, 0, received, from, 0); err != nil {
			return err
		}
		if !bytes.Equal(received, wanted) {
			return fmt.Errorf("block %d from rank %d is damaged", round, from)
		}
		_, absent := os.Stat(os.Args[2])
		seen, err := world.AllreduceOne(absent == nil, mpi.Land)
		if err != nil {
			return err
		}
		if round == 2 {
			fmt.Println("ready")
		}
		if seen {
			left--
		}
	}
	fmt.Println("nothing lost")
	return nil
}
