//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/mpi"
)

func init() { maps.Copy(programs, hangingPrograms) }

func nextRank(world *mpi.Comm) int { return (world.Rank() + 1) % world.Size() }

func receiveFromNext(world *mpi.Comm) error {
	_, err := world.Recv([]int{0}, nextRank(world), 7)
	return err
}

func sendToPrevious(world *mpi.Comm, tag int) error {
	return world.Send([]int{0}, (world.Rank()+world.Size()-1)%world.Size(), tag)
}

// awaitFile sleeps outside MPI until the script makes a file.
func awaitFile(name string) {
	for _, err := os.Stat(name); err != nil; _, err = os.Stat(name) {
		time.Sleep(5 * time.Millisecond)
	}
}

var hangingPrograms = map[string]func(world *mpi.Comm) error{
	"cycle": receiveFromNext,
	"tags": func(world *mpi.Comm) error {
		return errors.Join(sendToPrevious(world, 8), receiveFromNext(world))
	},
	"sends": func(world *mpi.Comm) error {
		data := make([]byte, numberArgument())
		if err := world.Send(data, nextRank(world), 0); err != nil {
			return err
		}
		_, err := world.Recv(data, mpi.AnySource, 0)
		return err
	},
	"lonely": lastRankDoes(receiveFromNext),
	"unlike": lastRankDoes(func(world *mpi.Comm) error {
		_, err := world.Ibcast([]int{0}, 0).Wait()
		return err
	}),
	"unlike-started": func(world *mpi.Comm) (err error) {
		if world.Rank() == 0 {
			_, err = world.Ibarrier().Wait()
		} else {
			_, err = world.Ibcast([]int{0}, 0).Wait()
		}
		return err
	},
	"wildcard": func(world *mpi.Comm) (err error) {
		if world.Rank() > 0 {
			_, err = world.Probe(mpi.AnySource, 3)
		}
		return err
	},
	"refused": func(world *mpi.Comm) error {
		root := 0
		if world.Rank() == 0 {
			root = 99
		}
		if err := world.Bcast([]int{0}, root); world.Rank() > 0 {
			return err
		}
		if os.Args[2] == "leave" {
			return nil
		}
		return world.Barrier()
	},
	"helped": func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			go func() {
				awaitFile("go")
				if os.Args[2] == "send" {
					_ = sendToPrevious(world, 7)
				}
			}()
			return receiveFromNext(world)
		}
		return errors.Join(receiveFromNext(world), sendToPrevious(world, 7))
	},
	"sleeps": func(world *mpi.Comm) (err error) {
		var listener sync.WaitGroup
		listener.Go(func() { err = receiveFromNext(world) })
		time.Sleep(time.Duration(numberArgument()) * time.Millisecond)
		unsent := sendToPrevious(world, 7)
		listener.Wait()
		return errors.Join(err, unsent)
	},
	"deadline": func(world *mpi.Comm) error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		return receiveFromNext(world.WithContext(ctx))
	},
	"select": func(world *mpi.Comm) error {
		done := world.Irecv([]int{0}, nextRank(world), 7).Done()
		if world.Rank() == 0 {
			<-done
		}
		select {
		case <-done:
		case <-time.After(time.Hour):
		}
		return nil
	},
	"computes": func(world *mpi.Comm) error {
		done := world.Irecv([]int{0}, nextRank(world), 7).Done()
		time.Sleep(time.Duration(numberArgument()) * time.Millisecond)
		err := sendToPrevious(world, 7)
		<-done
		return err
	},
	"timer": func(world *mpi.Comm) error {
		if world.Rank() > 0 {
			return errors.Join(receiveFromNext(world), sendToPrevious(world, 7))
		}
		var look func()
		look = func() {
			if _, err := os.Stat("go"); err != nil {
				time.AfterFunc(20*time.Millisecond, look)
			} else if os.Args[2] == "send" {
				_ = sendToPrevious(world, 7)
			}
		}
		look()
		return receiveFromNext(world)
	},
	"late": func(world *mpi.Comm) error {
		err := errors.Join(world.Barrier(), writeProcessID(fmt.Sprint("late", world.Rank()), os.Getpid()))
		switch world.Rank() {
		case 0:
			err = errors.Join(err, receiveFromNext(world))
			_, unreceived := world.Recv([]int{0}, 1, 8)
			err = errors.Join(err, unreceived)
		case 1:
			err = errors.Join(err, sendToPrevious(world, 8))
			awaitFile("go")
			err = errors.Join(err, sendToPrevious(world, 7))
		}
		return errors.Join(err, world.Barrier())
	},
	"spins": func(*mpi.Comm) error {
		for began := cpuTime(); cpuTime()-began < 300*time.Millisecond; {
			continue
		}
		return nil
	},
}

func cpuTime() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used)
	return time.Duration(used.Nano())
}
