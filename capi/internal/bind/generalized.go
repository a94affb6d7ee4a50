package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// A generalized request is completed by the program, whose callbacks give its outcome.
type generalized struct {
	onQuery, onFree, onCancel, state cmem.Address

	events atomic.Uint32 // completed and abandoned
	status Status        // the query callback fills this in; being on the heap, it does not move
}

const (
	completed = 1 << iota // by MPI_Grequest_complete; as 1, it is also a flag for C
	abandoned             // by MPI_Request_free
)

func GrequestStart(own *engine.Rank, onQuery, onFree, onCancel, state cmem.Address) (abi.Handle, error) {
	h, r := noOwner.newRequest()
	r.general = &generalized{onQuery: onQuery, onFree: onFree, onCancel: onCancel, state: state}
	own.Begin(&r.Request, "a generalized request")
	return issued(h, nil)
}

func GrequestComplete(h abi.Handle) error {
	r, err := requests.Get(h)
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
	self.Rank.Complete(&r.Request, engine.EmptyStatus, nil)
	if before&abandoned == 0 {
		return nil
	}
	requests.Remove(h)
	return g.free()
}

// abandon frees the request if it is complete. Otherwise its handle lives on for MPI_Grequest_complete.
func (g *generalized) abandon(h abi.Handle) error {
	if g.events.Or(abandoned)&completed == 0 {
		return nil
	}
	requests.Remove(h)
	return g.free()
}

func (g *generalized) query(s Statuses) error {
	Statuses{&g.status}.setEmpty()
	code := abi.MPI_SUCCESS
	if g.onQuery != 0 {
		code = program.C.Call(uintptr(g.onQuery), uintptr(g.state), uintptr(cmem.AddressOf(&g.status)))
	}
	if s.First != nil {
		g.status.code = s.First.code
		*s.First = g.status
	}
	return errcode.FromCallback(code)
}

func (g *generalized) free() error {
	if g.onFree == 0 {
		return nil
	}
	return errcode.FromCallback(program.C.Call(uintptr(g.onFree), uintptr(g.state)))
}

func (g *generalized) cancel() error {
	if g.onCancel == 0 {
		return nil
	}
	return errcode.FromCallback(program.C.Call(uintptr(g.onCancel), uintptr(g.state), uintptr(g.events.Load()&completed)))
}
