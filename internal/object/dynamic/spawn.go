package dynamic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// An Order is what the root of a spawn asks for.
type Order struct {
	Commands []Command
	Environ  []string

	// Navette, if set, is where to look for the navette command before PATH.
	Navette string
}

// Spawn starts a job and returns the intercommunicator to its world. Only the
// root calls ordered, and only its ctx counts.
func Spawn(ctx context.Context, c *comm.Comm, root int, ordered func() (Order, error)) (*comm.Comm, error) {
	var started *launcher
	children, err := bridge(c, root, func() (met contact, _ error) {
		order, err := ordered()
		if err == nil {
			started, met, err = start(ctx, c.Engine(), order)
		}
		if err == nil {
			started.job = met.endpoint.Job()
		}
		return met, err
	})
	if errors.Is(err, fault.ProcAborted) {
		err = fault.New(fault.Spawn, "%v", err) //nolint:errorlint // one class only
	}
	switch {
	case started == nil:
	case err != nil:
		started.kill()
	default:
		children.TrackConnection()
		h := resourcesOf(c.Engine().Process())
		h.mu.Lock()
		defer h.mu.Unlock()
		h.launchers = append(slices.DeleteFunc(h.launchers, (*launcher).succeeded), started)
	}
	return children, err
}

// start must run on the caller's thread, whose signal mask the new job inherits.
func start(ctx context.Context, r *engine.Rank, order Order) (*launcher, contact, error) {
	p := r.Process()
	programs, elsewhere, err := programArguments(order.Commands)
	if err != nil {
		return nil, contact{}, err
	}
	door, err := newPort(p, !elsewhere)
	if err != nil {
		return nil, contact{}, err
	}
	defer door.close()
	l, err := startLauncher(order, slices.Concat(jobArguments(p, order.Commands, door.name, elsewhere), programs))
	if err != nil {
		return nil, contact{}, err
	}
	limit := settings.JoinTimeout.Get(p.Settings())
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(limit, peernet.Forever),
		fmt.Errorf("it has not initialized MPI within %v (see --%s)", limit, settings.JoinTimeout.Name))
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer context.AfterFunc(l.running, func() {
		abandon(errors.New(cmp.Or(l.failure, "it has ended without initializing MPI")))
	})()
	met, err := door.accept(ctx, r, "the start of "+l.program)
	if err != nil {
		err = fault.New(fault.Spawn, "cannot spawn %s: %w", l.program, err)
	}
	return l, met, err
}

// MeetParent connects a spawned job to those who spawned it. Every process calls it as it starts.
func MeetParent(p *engine.Process, getenv func(string) string) error {
	name := getenv(control.ParentVariable)
	if name == "" || getenv(control.AddressVariable) == "" || getenv(control.AloneVariable) == "1" {
		return nil
	}
	parents := make([]*comm.Comm, p.Ranks())
	var meeting errgroup.Group
	for i := range parents {
		meeting.Go(func() (err error) {
			r := p.Rank(i)
			parents[i], err = bridge(comm.JobComm(r), 0, func() (contact, error) { return call(context.Background(), r, name, 0) })
			if err == nil {
				err = parents[i].SetName("MPI_COMM_PARENT")
			}
			return err
		})
	}
	if err := meeting.Wait(); err != nil {
		return fmt.Errorf("cannot reach the job that spawned this one: %w", err)
	}
	resourcesOf(p).parents = parents
	return nil
}

// Parent returns the intercommunicator to those who spawned r's job, or nil if there are none or it has been freed.
func Parent(r *engine.Rank) *comm.Comm {
	p := r.Process()
	if parents := resourcesOf(p).parents; parents != nil {
		if parent := parents[r.Endpoint()-p.Rank(0).Endpoint()]; !parent.Freed() {
			return parent
		}
	}
	return nil
}
