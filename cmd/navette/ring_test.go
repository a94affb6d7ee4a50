//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
)

// visitRing passes data of many sizes to the next rank, as messages, on a channel and
// through a window. Then rank 0 prints its path to each rank.
func visitRing(world *mpi.Comm) error {
	const most = 1<<20 + 1
	next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	dataOf := func(rank, count int) []int32 {
		data := make([]int32, count)
		for i := range data {
			data[i] = int32(rank + count + i)
		}
		return data
	}
	ch, err := channel.Open(world)
	if err != nil {
		return err
	}
	window, err := world.WinCreate(make([]int32, most))
	if err != nil {
		return err
	}
	for _, count := range []int{1, 3000, 100_000, most} {
		out, want, message, piece := dataOf(world.Rank(), count), dataOf(previous, count), make([]int32, count), make([]int32, count)
		err := errors.Join(
			mpi.Waitall(world.Irecv(message, previous, 0), world.Isend(out, next, 0)),
			passOn(ch, next, out, piece),
			window.Fence(), window.Put(out, next, 0), window.Fence())
		if err != nil || !slices.Equal(message, want) || !slices.Equal(piece, want) || !slices.Equal(window.Local()[:count], want) {
			return errors.Join(fmt.Errorf("%d numbers did not arrive", count), err)
		}
	}
	if world.Rank() == 0 {
		paths := make([]string, world.Size())
		for rank := range paths {
			if paths[rank], err = world.Path(rank); err != nil {
				return err
			}
		}
		fmt.Println("paths:", paths)
	}
	return window.Free()
}

func passOn(ch *channel.Channel, next int, out, in []int32) error {
	sent := make(chan error, 1)
	go func() {
		message := ch.BeginPacking(next)
		message.Pack(out, channel.SendCheaper, channel.ReceiveCheaper)
		sent <- message.End()
	}()
	message, err := ch.BeginUnpacking()
	if err != nil {
		return err
	}
	return errors.Join(message.Unpack(in, channel.SendCheaper, channel.ReceiveCheaper), message.End(), <-sent)
}
