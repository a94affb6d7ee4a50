package bind

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// An Errhandler is predefined, or a function of the program.
type Errhandler struct {
	handle   abi.Handle
	function cmem.Address
	kind     handle.Kind  // of the objects that the function is for
	users    atomic.Int32 // the program's copies of the handle, and communicators
}

var Errhandlers = handle.Table[Errhandler]{Kind: handle.Errhandler}

func init() {
	for _, h := range []abi.Handle{abi.MPI_ERRORS_ARE_FATAL, abi.MPI_ERRORS_ABORT, abi.MPI_ERRORS_RETURN} {
		Errhandlers.Define(h, Errhandler{handle: h})
	}
}

// initialErrorHandler is that of the predefined communicators until the program
// sets another, and takes the errors before MPI_Init and after MPI_Finalize.
func initialErrorHandler() *Errhandler {
	switch launchKey(control.ErrhandlerKey) {
	case "mpi_errors_return":
		return Errhandlers.Find(abi.MPI_ERRORS_RETURN)
	case "mpi_errors_abort":
		return Errhandlers.Find(abi.MPI_ERRORS_ABORT)
	}
	return Errhandlers.Find(abi.MPI_ERRORS_ARE_FATAL)
}

func (e *Errhandler) retain() *Errhandler {
	e.users.Add(1)
	return e
}

func (e *Errhandler) release() {
	if e.users.Add(-1) == 0 && !e.handle.Predefined() {
		Errhandlers.Remove(e.handle)
	}
}

// An owner is the part of a communicator, window, file or session that has an error
// handler. The failures of the object's requests go to that handler too.
type owner struct {
	attributed
	onError atomic.Pointer[Errhandler]
	vci     *vci `c:"shared"` // nil in a session
}

// noOwner stands for the owner of a request that has none.
var noOwner *owner

// An ownedError goes to its owner's handler, whichever call returns it.
type ownedError struct {
	error
	owner *owner
}

func (e ownedError) Unwrap() error { return e.error }

// withHandler directs err, if it is one, to the handler of o, which may be nil.
func (o *owner) withHandler(err error) error {
	if err == nil || o == nil {
		return err
	}
	return ownedError{err, o}
}

// findOwner returns nil unless h names an object of kind k. For files, MPI_FILE_NULL stands in.
func findOwner(k handle.Kind, h abi.Handle) *owner {
	switch k {
	case handle.Comm:
		if c := Comms.Find(h); c != nil {
			return &c.owner
		}
	case handle.Win:
		if w := Wins.Find(h); w != nil {
			return &w.owner
		}
	case handle.Session:
		if s := Sessions.Find(h); s != nil {
			return &s.owner
		}
	case handle.File:
		if f := Files.Find(h); f != nil {
			return &f.owner
		}
		return nullFile()
	}
	return nil
}

// handlerFor returns the handler of an error in a call on h, and the object to pass to it.
// A call that makes an object without a parent is on the error handler that it is given.
func handlerFor(k handle.Kind, h abi.Handle, err error) (*Errhandler, abi.Handle) {
	if given := Errhandlers.Find(h); given != nil && k == handle.Errhandler {
		return given, abi.MPI_COMM_NULL
	}
	o := cmp.Or(findOwner(k, h), ownerOfOtherErrors())
	if owned, ok := errors.AsType[ownedError](err); ok {
		o = owned.owner
	}
	if o == nil {
		return initialErrorHandler(), 0
	}
	return o.onError.Load(), o.Handle
}

var selfHasHandler atomic.Bool // one that the program has set

// ownerOfOtherErrors answers for errors that concern no object. That is MPI_COMM_SELF
// since MPI 4.0, but older programs set the handler of MPI_COMM_WORLD alone.
func ownerOfOtherErrors() *owner {
	if selfHasHandler.Load() {
		return findOwner(handle.Comm, abi.MPI_COMM_SELF)
	}
	return findOwner(handle.Comm, abi.MPI_COMM_WORLD)
}

// Raise hands the error of a call on h, of kind k, to its handler, and returns the code for C.
// A function of the program is left for C to call, by NAVETTE_CALL_HANDLER.
func Raise(call string, k handle.Kind, h abi.Handle, err error, f *cmem.Frame) int {
	handler, object := handlerFor(k, h, err)
	code := errcode.Record(call, err)
	result := code
	if errors.Is(err, errRaisedByProgram) {
		result = abi.MPI_SUCCESS
	}
	switch handler.handle {
	case abi.MPI_ERRORS_ABORT:
		abortComm(object, code, fmt.Errorf("%s: %w", call, err))
		self.Fail(call, err)
	case abi.MPI_ERRORS_ARE_FATAL:
		self.Fail(call, err)
	case abi.MPI_ERRORS_RETURN:
		return result
	}
	f[0], f[1], f[2], f[3] = int64(handler.function), int64(object), int64(code), int64(result)
	return abi.CallHandler
}

// errRaisedByProgram marks an error for the handler alone: the call itself succeeds.
var errRaisedByProgram = errors.New("raised by the program")

func CommCallErrhandler(_ *Comm, code int) error {
	return errcode.Given(code, errRaisedByProgram)
}
func WinCallErrhandler(_ *Win, code int) error {
	return errcode.Given(code, errRaisedByProgram)
}
func SessionCallErrhandler(_ *Session, code int) error {
	return errcode.Given(code, errRaisedByProgram)
}

func CommCreateErrhandler(function cmem.Address) (abi.Handle, error) {
	return createErrorHandler(handle.Comm, function)
}

func createErrorHandler(k handle.Kind, function cmem.Address) (abi.Handle, error) {
	if function == 0 {
		return 0, fault.New(fault.Arg, "the handler's function is NULL")
	}
	h, handler := Errhandlers.Reserve()
	handler.handle, handler.function, handler.kind = h, function, k
	handler.retain()
	return h, nil
}

func CommSetErrhandler(c *Comm, handler *Errhandler) error {
	return c.setErrorHandler(handle.Comm, handler)
}

func (e *Errhandler) suits(k handle.Kind) error {
	if e.function != 0 && e.kind != k {
		return fault.New(fault.Errhandler, "the handler was made for an %s, not an %s", e.kind, k)
	}
	return nil
}

func (o *owner) setErrorHandler(k handle.Kind, handler *Errhandler) error {
	if err := handler.suits(k); err != nil {
		return err
	}
	o.onError.Swap(handler.retain()).release()
	if o.Handle == abi.MPI_COMM_SELF {
		selfHasHandler.Store(true)
	}
	return nil
}

func (o *owner) getErrorHandler() abi.Handle { return o.onError.Load().retain().handle }

func CommGetErrhandler(c *Comm) abi.Handle { return c.getErrorHandler() }

func ErrhandlerFree(variable *abi.Handle) error {
	handler, err := Errhandlers.Get(*variable)
	if err != nil {
		return err
	}
	handler.release()
	*variable = abi.MPI_ERRHANDLER_NULL
	return nil
}
