package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

type request struct {
	engine.Request
	owner      *owner // may be nil
	collective bool
	inactive   bool                        // persistent, and not started
	start      func(*engine.Request) error // set if persistent
	general    *generalized
	parts      *comm.Partitioned
}

var requests = table[request]{kind: requestKind}

func init() {
	onJoin(func() {
		requests.serial = true
		runs.prepare()
	})
	onThreaded = func() { requests.serial = false }
}

// newRequest returns a complete request. o may be nil.
func (o *owner) newRequest() (handle, *request) {
	h, r := requests.reserve()
	*r = request{owner: o}
	return h, r
}

// issued returns h for the program, or takes it back if its operation could not start.
func issued(h handle, err error) (handle, error) {
	if err != nil {
		requests.remove(h)
		return 0, err
	}
	return h, nil
}

func (r *request) persist(start func(*engine.Request) error) { r.start, r.inactive = start, true }

// outcome stores the status of a complete request and returns its error.
func (r *request) outcome(s statuses) error {
	if r.general != nil {
		return r.general.query(s)
	}
	return r.owner.blame(s.report(r.Result()))
}

// retire is outcome, and then frees the request or makes it inactive.
func (r *request) retire(variable *handle, s statuses) error {
	err := r.outcome(s)
	if r.start != nil {
		r.inactive = true
		return err
	}
	general := r.general
	requests.recycle(*variable)
	*variable = MPI_REQUEST_NULL
	if general != nil {
		if freeErr := general.free(); err == nil {
			return freeErr
		}
	}
	return err
}

func mpiStart(variable *handle) error {
	r, err := requests.get(*variable)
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
	}
	return r.owner.blame(err)
}

func mpiStartall(n int, array handles) error {
	list, err := newBatch(n, array)
	for i := 0; err == nil && i < len(list); i++ {
		err = mpiStart(&list[i])
	}
	return err
}

func mpiCancel(variable *handle) error {
	r, err := requests.get(*variable)
	switch {
	case err != nil:
		return err
	case r.general != nil:
		return r.general.cancel()
	case r.collective:
		return r.owner.blame(fault.New(fault.Request, "a collective cannot be cancelled"))
	case !r.inactive:
		process.Cancel(&r.Request)
	}
	return nil
}

// The engine keeps the request's memory for as long as the operation goes on.
func mpiRequestFree(variable *handle) error {
	h := *variable
	if r := requests.find(h); r != nil && r.general != nil {
		*variable = MPI_REQUEST_NULL
		return r.general.abandon(h)
	} else if r != nil {
		process.Abandon(&r.Request)
	}
	return requests.free(variable)
}
