package dynamic

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func wantError(t testing.TB, err, class error, text string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want %v, with %q", err, class, text)
	}
}

func TestEveryRankLearnsWhyConnectFailed(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) error {
		open, closed := must(world.OpenPort()), must(world.OpenPort())
		check(closed.Close())
		public, secret, _ := strings.Cut(open.Name(), "/")
		for _, c := range [][2]string{
			{"", "not the name of a port"},
			{"tag#0$port#1234$", "not the name of a port"},
			{open.Name()[:len(open.Name())-1], "cut short"},
			{public + "/" + strings.Repeat("A", len(secret)), "secret"},
			{closed.Name(), "closed"},
		} {
			_, err := world.Connect(c[0], 1)
			if wantError(t, err, mpi.ErrPort, c[1]); err != nil && strings.Contains(err.Error(), secret[:10]) {
				t.Errorf("the secret is in %q", err)
			}
		}
		_, err := world.Accept(closed, 2)
		wantError(t, err, mpi.ErrPort, "no open port")
		_, err = world.Accept(nil, 0)
		wantError(t, err, mpi.ErrPort, "nil")
		_, err = world.Accept(open, 3)
		wantError(t, err, mpi.ErrRoot, "0 to 2")
		wantError(t, closed.Close(), mpi.ErrPort, "no open port")
		wantError(t, world.Disconnect(), mpi.ErrComm, "MPI_COMM_WORLD")
		return nil
	})
}

func TestConnectGivesUpWhenNobodyAccepts(t *testing.T) {
	mpitest.Run(t, 3, func(t testing.TB, world *mpi.Comm) error {
		_, err := world.Connect(must(world.OpenPort()).Name(), 1)
		wantError(t, err, mpi.ErrPort, "nobody has accepted within 10ms")
		return nil
	}, mpitest.Setting("connect-timeout", "10ms"))
}

// callerWaitsAtPort reports whether a Connect has reached its port.
func callerWaitsAtPort() bool {
	var stacks strings.Builder
	check(pprof.Lookup("goroutine").WriteTo(&stacks, 1))
	return strings.Contains(stacks.String(), "dynamic.readHandshake")
}

func TestAcceptPassesOverCallersWhoGaveUp(t *testing.T) {
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		self := must(world.Self())
		if world.Rank() == 0 {
			port := must(world.OpenPort())
			check(world.SendValue(port.Name(), 1, 0))
			check(world.Barrier())
			return must(self.Accept(port, 0)).Disconnect()
		}
		name, _, err := world.RecvValue[string](0, 0)
		check(err)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			for !callerWaitsAtPort() && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
		}()
		_, err = self.WithContext(ctx).Connect(name, 0)
		wantError(t, err, context.Canceled, "cannot connect")
		check(world.Barrier())
		return must(self.Connect("\ufeff"+name+" \r\n", 0)).Disconnect() // as an editor saves it
	})
}

func TestJobsWithUnlikeCollectivesDoNotMeet(t *testing.T) {
	r := make(rendezvous)
	ctx, cancel := context.WithCancel(t.Context())
	together(t, job{ranks: 1, body: func(t testing.TB, world *mpi.Comm) error {
		port := must(world.OpenPort())
		r <- port.Name()
		_, err := world.WithContext(ctx).Accept(port, 0)
		wantError(t, err, context.Canceled, "Accept")
		return nil
	}}, job{1, func(t testing.TB, world *mpi.Comm) error {
		defer cancel()
		_, err := world.Connect(<-r, 0)
		wantError(t, err, mpi.ErrNotSame, "[collective-levels=false] and another []")
		return nil
	}, []mpitest.Option{mpitest.Setting("collective-levels", "false")}})
}

func TestAcceptEndsWithItsContextOrPort(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		port := must(world.OpenPort())
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		_, err := world.WithContext(ctx).Accept(port, 0)
		wantError(t, err, context.Canceled, "Accept")
		go func() { check(port.Close()) }()
		_, err = world.Accept(port, 0)
		wantError(t, err, mpi.ErrPort, "port")
		return nil
	})
}

func TestJoinRefusesAStranger(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		_, err := world.Join(struct {
			io.Reader
			io.Writer
		}{bytes.NewBufferString("HTTP/1.1 400 Bad Request\r\n"), io.Discard})
		wantError(t, err, mpi.ErrOther, "not a Navette program")
		return nil
	})
}

func TestJoinRefusesOlderFramesOfTheSameRelease(t *testing.T) {
	const opening = `{"Version":"` + version.Release + `"}`
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		_, err := world.Join(struct {
			io.Reader
			io.Writer
		}{strings.NewReader("navette\n" + string([]byte{byte(len(opening)), 0, 0, 0}) + opening), io.Discard})
		wantError(t, err, mpi.ErrOther, `cannot work with this Navette "`+version.Protocol)
		return nil
	})
}

func TestNamesLastAsLongAsTheirPublisher(t *testing.T) {
	const service = "../ocean model/é"
	directory := mpitest.Setting("name-directory", t.TempDir()+"/new")
	for range 2 { // the first job leaves it published
		mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
			port := must(world.OpenPort())
			_, err := world.LookupName(service)
			wantError(t, err, mpi.ErrName, service)
			if check(world.Barrier()); world.Rank() == 0 {
				check(errors.Join(port.PublishName(service), port.UnpublishName(service)))
				wantError(t, port.UnpublishName(service), mpi.ErrService, "not published")
				check(port.PublishName(service))
			}
			if want := must(world.BcastOne([128]byte([]byte(port.Name()+strings.Repeat(" ", 128))), 0)); world.Rank() == 1 {
				wantError(t, port.PublishName(service), mpi.ErrService, "already")
				wantError(t, port.UnpublishName(service), mpi.ErrService, "not published")
				if got := must(world.LookupName(service)); got != strings.TrimSpace(string(want[:])) {
					t.Errorf("found %q; want %q", got, want)
				}
			}
			return world.Barrier()
		}, directory)
	}
}
