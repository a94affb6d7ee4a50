//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/mpi"
)

// programMain is the MPI program of the scripts. Its first argument picks what it does.
func programMain() {
	if os.Args[1] == "init" {
		initAndFinalize()
		return
	}
	if os.Args[1] == "forbidden" {
		forbidCrossMemoryCopies()
	}
	mpi.Main(programs[os.Args[1]])
}

var programs = map[string]func(world *mpi.Comm) error{
	"hello": func(world *mpi.Comm) error {
		fmt.Printf("rank %d of %d\n", world.Rank(), world.Size())
		return nil
	},
	"error":  lastRankDoes(func(*mpi.Comm) error { return errors.New("no convergence") }),
	"panic":  lastRankDoes(func(*mpi.Comm) error { panic("out of cheese") }),
	"exit":   lastRankDoes(func(*mpi.Comm) error { os.Exit(numberArgument()); return nil }),
	"abort":  lastRankDoes(func(world *mpi.Comm) error { world.Abort(numberArgument()); return nil }),
	"return": lastRankDoes(func(*mpi.Comm) error { return nil }),

	"sums": func(world *mpi.Comm) error {
		for round := range numberArgument() {
			if sum, err := world.AllreduceOne(round, mpi.Sum); err != nil || sum != round*world.Size() {
				return fmt.Errorf("round %d gave %d: %w", round, sum, err)
			}
		}
		return nil
	},
	"halo": func(world *mpi.Comm) (err error) {
		out, in, size := make([]byte, 1<<20), make([]byte, 1<<20), world.Size()
		for round := 0; round < numberArgument() && err == nil; round++ {
			_, err = world.Sendrecv(out, (world.Rank()+1)%size, 0, in, (world.Rank()+size-1)%size, 0)
		}
		return err
	},
	"ring":      ring,
	"forbidden": ring,
	"killed":    killedWhileSending,
	"busy":      transferToBusyRank,
	"idle":      idle,
}

func numberArgument() int {
	n, _ := strconv.Atoi(os.Args[2])
	return n
}

// lastRankDoes has all other ranks wait in a barrier.
func lastRankDoes(act func(*mpi.Comm) error) func(*mpi.Comm) error {
	return func(world *mpi.Comm) error {
		if world.Rank() == world.Size()-1 {
			return act(world)
		}
		return world.Barrier()
	}
}

func initAndFinalize() {
	world, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	_, again := mpi.Init()
	if err := errors.Join(world.Barrier(), mpi.Finalize()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(errors.Join(again, world.Barrier(), mpi.Finalize()))
}

func noise(size, seed int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data[:min(size, 65521)])
	for filled := 65521; filled < size; filled *= 2 {
		copy(data[filled:], data[:filled])
	}
	return data
}

// ring passes so many bytes to the next rank, twice.
func ring(world *mpi.Comm) error {
	next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	for round := range 2 {
		got := make([]byte, numberArgument())
		if _, err := world.Sendrecv(noise(len(got), world.Rank()+round), next, 0, got, previous, 0); err != nil {
			return err
		}
		if !bytes.Equal(got, noise(len(got), previous+round)) {
			return errors.New("wrong data")
		}
	}
	return nil
}

// forbidCrossMemoryCopies does to this process what Docker's default profile did.
func forbidCrossMemoryCopies() {
	const load, jumpIfEqual, result = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: load},
		{Code: jumpIfEqual, K: unix.SYS_PROCESS_VM_READV, Jt: 2},
		{Code: jumpIfEqual, K: unix.SYS_PROCESS_VM_WRITEV, Jt: 1},
		{Code: result, K: unix.SECCOMP_RET_ALLOW},
		{Code: result, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		log.Fatal(err)
	}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		log.Fatal(errno)
	}
}

func writeProcessID(name string, id int) error {
	return os.WriteFile(name+".pid", fmt.Append(nil, id), 0o600)
}

// killedWhileSending has rank 1 stream messages of so many bytes until the
// script kills it. Rank 0 notes how its receives end.
func killedWhileSending(world *mpi.Comm) error {
	data := noise(numberArgument(), 1)
	for range 2 { // until rank 1 knows that rank 0 has a link to watch
		if err := world.Barrier(); err != nil {
			return err
		}
	}
	for world.Rank() == 1 {
		if err := world.Send(data, 0, 0); err != nil {
			return err
		}
		if _, err := os.Stat("sender.pid"); err != nil {
			if err := errors.Join(writeProcessID("parent", os.Getppid()), writeProcessID("sender", os.Getpid())); err != nil {
				return err
			}
		}
	}
	for {
		got := make([]byte, len(data))
		if _, err := world.Recv(got, 1, 0); err != nil {
			return errors.Join(err, os.WriteFile("noticed", fmt.Append(nil, errors.Is(err, mpi.ErrProcAborted), " ", err), 0o600))
		}
		if !bytes.Equal(got, data) {
			return errors.New("wrong data")
		}
	}
}

// transferToBusyRank has the given rank spin, with no MPI call, until the other
// has finished its half of a large transfer and a reduction.
func transferToBusyRank(world *mpi.Comm) error {
	const size = 8 << 20
	mark, data, sum := "finished"+os.Args[2], noise(size, world.Rank()), []int{1}
	transfer := world.Irecv[byte]
	if world.Rank() == 0 {
		transfer = world.Isend[byte]
	}
	requests := []mpi.Request{transfer(data, 1-world.Rank(), 0), world.Iallreduce(sum, sum, mpi.Sum)}
	if world.Rank() == numberArgument() {
		var finished atomic.Bool
		go func() {
			for _, err := os.Stat(mark); err != nil; _, err = os.Stat(mark) {
				time.Sleep(time.Millisecond)
			}
			finished.Store(true)
		}()
		for !finished.Load() {
			continue
		}
	}
	if err := mpi.Waitall(requests...); err != nil || sum[0] != 2 || !bytes.Equal(data, noise(size, 0)) {
		return errors.Join(errors.New("wrong data"), err)
	}
	return os.WriteFile(mark, nil, 0o600)
}

// idle blocks rank 1 in a probe and rank 2 in a receive until a line is typed.
func idle(world *mpi.Comm) error {
	err := errors.Join(world.Barrier(), writeProcessID(fmt.Sprint("idle", world.Rank()), os.Getpid()))
	switch world.Rank() {
	case 0:
		_, _ = fmt.Scanln()
		return errors.Join(err, world.Send([]int{1}, 1, 0), world.Send([]int{1}, 2, 0))
	case 1:
		_, failure := world.Probe(0, 0)
		err = errors.Join(err, failure)
	}
	_, failure := world.Recv([]int{0}, 0, 0)
	return errors.Join(err, failure)
}
