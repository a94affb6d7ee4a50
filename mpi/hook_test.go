package mpi_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// diary is a tool that notes each call as it ends.
type diary struct {
	calls []string
	lines []source.Place
	open  uint64
}

func (d *diary) Enter(*hook.Call) uint64 {
	d.open++
	return d.open
}

func (d *diary) Leave(c *hook.Call, depth uint64) {
	d.open--
	note := c.Name
	if c.Peer != hook.None {
		note += fmt.Sprintf(" peer %d", c.Peer)
	}
	if c.Tag != hook.None {
		note += fmt.Sprintf(" tag %d", c.Tag)
	}
	if c.Bytes() > 0 {
		note += fmt.Sprintf(" bytes %d", c.Bytes())
	}
	if depth > 1 {
		note += " nested"
	}
	d.calls, d.lines = append(d.calls, note), append(d.lines, source.Locate(c.PC))
}

func TestToolsSeeEachCallOnceWithItsLine(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		inner, _ := comm.Unwrap(world)
		var first, second diary
		hook.Attach(inner.Engine().Process(), &first)
		hook.Attach(inner.Engine().Process(), &second)
		buf := make([]int32, 3)
		_, _, line, _ := runtime.Caller(0)
		sent := world.Send(buf, 0, 7)
		_, received := world.Recv(buf, mpi.AnySource, 7)
		receiving := world.Irecv(buf, 0, 8)
		sending := world.Ibsend(buf[:1], 0, 8)
		_, waited := mpi.Waitsome([]mpi.Request{receiving, sending})
		_, exchanged := world.Sendrecv(buf[:2], 0, 1, buf[:2], 0, 1)
		met := world.Barrier()
		spread := world.Bcast(buf, 0)
		_, summed := world.AllreduceOne(1.5, mpi.Sum)
		_, split := world.Split(0, 0)
		if err := errors.Join(sent, received, waited, exchanged, met, spread, summed, split); err != nil {
			return err
		}
		want := []string{
			"Send peer 0 tag 7 bytes 12", "Recv peer -1 tag 7 bytes 12", "Irecv peer 0 tag 8 bytes 12", "Ibsend peer 0 tag 8 bytes 4",
			"Waitsome", "Sendrecv peer 0 tag 1 bytes 8", "Barrier", "Bcast peer 0 bytes 12", "AllreduceOne bytes 8", "Split",
		}
		if !slices.Equal(first.calls, want) || !slices.Equal(second.calls, want) {
			t.Fatalf("the tools saw\n%q and\n%q, want\n%q", first.calls, second.calls, want)
		}
		for i, place := range first.lines {
			if filepath.Base(place.File) != "hook_test.go" || place.Line != line+1+i {
				t.Errorf("%s is placed at %v, want line %d of this file", want[i], place, line+1+i)
			}
		}
		return nil
	}, mpitest.Unchecked())
}
