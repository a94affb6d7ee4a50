package mpi_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

func ExampleComm_Send() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		const tag = 7
		if world.Rank() == 0 {
			return world.Send([]float64{1.5, 2.5}, 1, tag)
		}
		buf := make([]float64, 10)
		status, err := world.Recv(buf, mpi.AnySource, mpi.AnyTag)
		fmt.Println(buf[:status.Count], "from rank", status.Source, "with tag", status.Tag)
		return err
	})
	// Output: [1.5 2.5] from rank 0 with tag 7
}

// The ranks pass their tokens round a ring, in place.
func ExampleComm_Sendrecv() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
		token := []int{100 + world.Rank()}
		_, err := world.Sendrecv(token, next, 0, token, previous, 0)
		fmt.Println(world.Rank(), "has", token)
		return err
	})
	// Unordered output:
	// 0 has [102]
	// 1 has [100]
	// 2 has [101]
}

func ExampleComm_SendValue() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		if world.Rank() == 0 {
			return world.SendValue(map[string]int{"ocean": 3, "air": 5}, 1, 0)
		}
		counts, _, err := world.RecvValue[map[string]int](0, 0)
		fmt.Println(counts)
		return err
	})
	// Output: map[air:5 ocean:3]
}

func ExampleComm_Mprobe() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		if world.Rank() == 0 {
			return world.Send([]int32{2, 3, 5, 7}, 1, 0)
		}
		message, err := world.Mprobe(mpi.AnySource, mpi.AnyTag)
		if err != nil {
			return err
		}
		primes := make([]int32, message.Count[int32]())
		_, err = message.Recv(primes)
		fmt.Println(primes)
		return err
	})
	// Output: [2 3 5 7]
}

// A column leaves a grid, and arrives as a plain slice.
func ExampleVector() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		if world.Rank() == 0 {
			grid := []int{
				11, 12, 13,
				21, 22, 23,
			}
			column := mpi.Vector[int](2, 1, 3)
			return world.Send(grid[1:], 1, 0, column)
		}
		got, _, err := world.RecvAlloc[int](0, 0)
		fmt.Println(got)
		return err
	})
	// Output: [12 22]
}

func ExampleWaitall() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		other, got := 1-world.Rank(), make([]int, 1)
		err := mpi.Waitall(world.Irecv(got, other, 0), world.Isend([]int{100 + world.Rank()}, other, 0))
		fmt.Println(world.Rank(), "has", got)
		return err
	})
	// Unordered output:
	// 0 has [101]
	// 1 has [100]
}

// Rank 0 takes the results in the order they come.
func ExampleWaitany() {
	mainOnRanks(3, func(world *mpi.Comm) error { // mpi.Main, on 3 ranks
		if world.Rank() != 0 {
			return world.Send([]int{10 * world.Rank()}, 0, 0)
		}
		results := make([]int, 2)
		requests := []mpi.Request{world.Irecv(results[:1], 1, 0), world.Irecv(results[1:], 2, 0)}
		for {
			i, status, err := mpi.Waitany(requests)
			if i < 0 || err != nil {
				return err
			}
			fmt.Println(results[i], "from rank", status.Source)
		}
	})
	// Unordered output:
	// 10 from rank 1
	// 20 from rank 2
}

func ExampleRequest_Done() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		if world.Rank() == 0 {
			return world.Send([]int{42}, 1, 0)
		}
		got := make([]int, 1)
		received := world.Irecv(got, 0, 0)
		select {
		case <-received.Done():
		case <-time.After(time.Minute):
			received.Cancel()
		}
		status, err := received.Wait()
		fmt.Println(got[:status.Count], "cancelled:", status.Cancelled)
		return err
	})
	// Output: [42] cancelled: false
}

func ExampleComm_WithContext() {
	mainOnRanks(1, func(world *mpi.Comm) error { // mpi.Main, on 1 rank
		ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
		defer cancel()
		_, err := world.WithContext(ctx).Recv(make([]int, 1), mpi.AnySource, 0)
		fmt.Println("nobody sent in time:", errors.Is(err, context.DeadlineExceeded))
		return nil
	})
	// Output: nobody sent in time: true
}

// Each partition leaves as soon as it is filled.
func ExampleComm_PsendInit() {
	mainOnRanks(2, func(world *mpi.Comm) error { // mpi.Main, on 2 ranks
		const partitions = 3
		buf := make([]int, 2*partitions)
		if world.Rank() == 1 {
			receive, err := world.PrecvInit(buf, partitions, 0, 0)
			if err != nil {
				return err
			}
			err = errors.Join(receive.Start(), mpi.Waitall(receive.Request()))
			fmt.Println(buf)
			return err
		}
		send, err := world.PsendInit(buf, partitions, 1, 0)
		if err != nil {
			return err
		}
		err = send.Start()
		for part := range partitions {
			buf[2*part], buf[2*part+1] = part, -part
			err = errors.Join(err, send.Pready(part))
		}
		return errors.Join(err, mpi.Waitall(send.Request()))
	})
	// Output: [0 0 1 -1 2 -2]
}
