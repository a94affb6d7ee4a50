package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type request struct {
	engine.Request `c:"shared"`
	owner          *owner                      `c:"opaque"` // may be nil
	collective     bool                        `c:"shared"`
	inactive       bool                        `c:"shared"` // persistent, and not started
	start          func(*engine.Request) error `c:"shared"` // set if persistent
	general        *generalized                `c:"shared"`
	parts          *comm.Partitioned           `c:"shared"`
	follower       *follower                   `c:"shared"`
}

var requests = handle.Table[request]{Kind: handle.Request}

// newRequest returns a complete request. o may be nil.
func (o *owner) newRequest() (abi.Handle, *request) {
	h, r := requests.ReserveFrom(&o.on().requests)
	*r = request{owner: o}
	return h, r
}

// issued returns h for the program, or takes it back if its operation could not start.
func issued(h abi.Handle, err error) (abi.Handle, error) {
	if err != nil {
		requests.Remove(h)
		return 0, err
	}
	if self.Checker() != nil {
		requests.Find(h).showToChecker()
	}
	return h, nil
}

// showToChecker has an active request reported unless the program completes or frees it.
func (r *request) showToChecker() {
	if !r.inactive {
		self.Checker().Handed(r.owner.on().rank, &r.Request)
	}
}

func (r *request) persist(start func(*engine.Request) error) { r.start, r.inactive = start, true }

// outcome stores the status of a complete request and returns its error.
func (r *request) outcome(s Statuses) error {
	if r.general != nil {
		return r.general.query(s)
	}
	r.follower.tell(requestComplete)
	return r.owner.withHandler(s.report(r.Result()))
}

// retire is outcome, and then frees the request or makes it inactive.
func (r *request) retire(variable *abi.Handle, s Statuses) error {
	err := r.outcome(s)
	if r.start != nil {
		r.inactive = true
		return err
	}
	general := r.general
	r.follower.tell(requestEnded)
	requests.Recycle(*variable)
	*variable = abi.MPI_REQUEST_NULL
	if general != nil {
		if freeErr := general.free(); err == nil {
			return freeErr
		}
	}
	return err
}

func Start(variable *abi.Handle) error {
	r, err := requests.Get(*variable)
	switch {
	case err != nil:
		return err
	case r.start == nil:
		err = fault.New(fault.Request, "the request is not persistent")
	case !r.inactive:
		err = fault.New(fault.Request, "the request is active; complete it with a wait or test first")
	default:
		err = r.start(&r.Request)
		r.inactive = err != nil
		r.showToChecker()
	}
	return r.owner.withHandler(err)
}

func Startall(n int, array cmem.Handles) error {
	list, err := newRequestArray(n, array)
	for i := 0; err == nil && i < len(list); i++ {
		err = Start(&list[i])
	}
	return err
}

func Cancel(variable *abi.Handle) error {
	r, err := requests.Get(*variable)
	switch {
	case err != nil:
		return err
	case r.general != nil:
		return r.general.cancel()
	case r.collective:
		return r.owner.withHandler(fault.New(fault.Request, "a collective cannot be cancelled"))
	case !r.inactive:
		r.owner.on().process.Cancel(&r.Request)
	}
	return nil
}

// The engine keeps the request's memory for as long as the operation goes on.
func RequestFree(variable *abi.Handle) error {
	h := *variable
	if r := requests.Find(h); r != nil && r.general != nil {
		*variable = abi.MPI_REQUEST_NULL
		r.owner.on().process.Abandon(&r.Request)
		return r.general.abandon(h)
	} else if r != nil {
		if r.inactive { // an active one may still use the follower's memory
			r.follower.tell(requestEnded)
		}
		r.owner.on().process.Abandon(&r.Request)
	}
	return requests.Free(variable)
}
