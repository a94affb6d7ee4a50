package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// A generalized request is completed by the program, whose callbacks give its outcome.
type generalized struct {
	onQuery, onFree, onCancel, state address

	events atomic.Uint32 // completed and abandoned
	status status        // the query callback fills this in; being on the heap, it does not move
}

const (
	completed = 1 << iota // by MPI_Grequest_complete; as 1, it is also a flag for C
	abandoned             // by MPI_Request_free
)

func mpiGrequestStart(onQuery, onFree, onCancel, state address) (handle, error) {
	if err := running(); err != nil {
		return 0, err
	}
	h, r := noOwner.newRequest()
	r.general = &generalized{onQuery: onQuery, onFree: onFree, onCancel: onCancel, state: state}
	ownRank.Begin(&r.Request, "a generalized request")
	return h, nil
}

func mpiGrequestComplete(h handle) error {
	r, err := requests.get(h)
	if err != nil {
		return err
	}
	g := r.general
	if g == nil {
		return fault.New(fault.Request, "the request was not made by MPI_Grequest_start")
	}
	before := g.events.Or(completed)
	if before&completed != 0 {
		return fault.New(fault.Request, "the request is complete already")
	}
	ownRank.Complete(&r.Request, engine.EmptyStatus, nil)
	if before&abandoned == 0 {
		return nil
	}
	requests.remove(h)
	return g.free()
}

// abandon frees the request if it is complete. Otherwise its handle lives on for MPI_Grequest_complete.
func (g *generalized) abandon(h handle) error {
	if g.events.Or(abandoned)&completed == 0 {
		return nil
	}
	requests.remove(h)
	return g.free()
}

func (g *generalized) query(s statuses) error {
	statuses{&g.status}.setEmpty()
	code := MPI_SUCCESS
	if g.onQuery != 0 {
		code = host.Call(uintptr(g.onQuery), uintptr(g.state), uintptr(addressOf(&g.status)))
	}
	if s.first != nil {
		g.status.code = s.first.code
		*s.first = g.status
	}
	return callbackError(code)
}

func (g *generalized) free() error {
	if g.onFree == 0 {
		return nil
	}
	return callbackError(host.Call(uintptr(g.onFree), uintptr(g.state)))
}

func (g *generalized) cancel() error {
	if g.onCancel == 0 {
		return nil
	}
	return callbackError(host.Call(uintptr(g.onCancel), uintptr(g.state), uintptr(g.events.Load()&completed)))
}
