package mpi_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/navette-mpi/navette/mpi"
)

// A library finds its ranks by itself, whoever has started MPI. Run without a
// launcher, as here, the program is rank 0 of 1.
func ExampleNewSession() {
	library := func() (err error) {
		session, err := mpi.NewSession()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, session.Close()) }()
		everyone, err := session.Group("mpi://WORLD")
		if err != nil {
			return err
		}
		own, err := session.CreateFromGroup(everyone, "example.org/library")
		if err != nil {
			return err
		}
		fmt.Println("the library is rank", own.Rank(), "of", own.Size())
		return nil
	}
	mpi.Main(func(*mpi.Comm) error { return library() })
	// Output: the library is rank 0 of 1
}

// Each rank writes its own element of rank 0's window.
func ExampleWin_Put() {
	mainOnRanks(4, func(world *mpi.Comm) error { // mpi.Main, on 4 ranks
		win, err := world.WinAllocate[int](world.Size())
		if err != nil {
			return err
		}
		square := []int{world.Rank() * world.Rank()}
		if err := errors.Join(win.Fence(), win.Put(square, 0, world.Rank()), win.Fence()); err != nil {
			return err
		}
		if world.Rank() == 0 {
			fmt.Println(win.Local())
		}
		return win.Free()
	})
	// Output: [0 1 4 9]
}

// The ranks draw tickets from a counter, whose owner takes no part.
func ExampleWin_FetchAndOp() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		counter, err := world.WinAllocate[int64](1)
		if err != nil {
			return err
		}
		if err := counter.Lock(mpi.LockShared, 0); err != nil {
			return err
		}
		ticket, err := counter.FetchAndOp(1, 0, 0, mpi.Sum)
		fmt.Println("ticket", ticket)
		return errors.Join(err, counter.Unlock(0), counter.Free())
	})
	// Unordered output:
	// ticket 0
	// ticket 1
	// ticket 2
}

// Each rank sees every third byte of a file.
func ExampleFile_WriteAll() {
	directory := orPanic(os.MkdirTemp("", "example"))
	defer os.RemoveAll(directory)
	name := filepath.Join(directory, "letters")
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		f, err := world.FileOpen(name, mpi.ModeCreate|mpi.ModeWriteOnly)
		if err != nil {
			return err
		}
		view := mpi.View[byte]{Displacement: int64(world.Rank()), Layout: mpi.Contiguous[byte](1).Resized(0, world.Size())}
		mine := []byte{'a' + byte(world.Rank()), 'A' + byte(world.Rank())}
		return errors.Join(f.SetView(view), f.WriteAll(mine), f.Close())
	})
	fmt.Printf("%s\n", orPanic(os.ReadFile(name)))
	// Output: abcABC
}

// A manager starts workers from its own program. It needs navette in PATH, or a launcher.
func ExampleComm_Spawn() {
	mpi.Main(func(world *mpi.Comm) error {
		if manager := world.Parent(); manager != nil {
			return errors.Join(manager.SendValue("ready", 0, 0), manager.Disconnect())
		}
		workers, err := world.Spawn(0, mpi.Command{Path: os.Args[0], Ranks: 1})
		if err != nil {
			return err
		}
		if world.Rank() == 0 {
			word, _, err := workers.RecvValue[string](0, 0)
			if err != nil {
				return err
			}
			fmt.Println("the worker is", word)
		}
		return workers.Disconnect()
	})
}

// Two jobs meet at a port. Its name may travel by any means.
func ExampleComm_Accept() {
	name := make(chan string, 1)
	server := func(world *mpi.Comm) error {
		port, err := world.OpenPort()
		if err != nil {
			return err
		}
		name <- port.Name()
		client, err := world.Accept(port, 0)
		if err != nil {
			return err
		}
		question, _, err := client.RecvValue[string](0, 0)
		fmt.Println("the client says", question)
		return errors.Join(err, client.Disconnect(), port.Close())
	}
	client := func(world *mpi.Comm) error {
		server, err := world.Connect(<-name, 0)
		if err != nil {
			return err
		}
		return errors.Join(server.SendValue("hello", 0, 0), server.Disconnect())
	}
	var jobs sync.WaitGroup
	jobs.Go(func() { mainOnRanks(1, server) }) // mpi.Main, in one job
	jobs.Go(func() { mainOnRanks(1, client) }) // and in another
	jobs.Wait()
	// Output: the client says hello
}

// A rank that meets a failure calls the others away from their waits, and the
// survivors go on in a new communicator. Here all survive.
func ExampleComm_Shrink() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		work, err := world.Dup()
		if err != nil {
			return err
		}
		if work.Rank() == 0 {
			err = work.Revoke()
		} else if _, err = work.Recv(make([]int, 1), 0, 0); errors.Is(err, mpi.ErrRevoked) {
			err = nil
		}
		if err != nil {
			return err
		}
		if work, err = work.Shrink(); err != nil {
			return err
		}
		ready, err := work.Agree(true)
		if work.Rank() == 0 {
			fmt.Println(work.Size(), "ranks are ready:", ready)
		}
		return err
	})
	// Output: 3 ranks are ready: true
}
