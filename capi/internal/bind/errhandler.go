package bind

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// An errorHandler is predefined, or a function of the program.
type errorHandler struct {
	handle   handle
	function address
	kind     kind         // of the objects that the function is for
	users    atomic.Int32 // the program's copies of the handle, and communicators
}

var errorHandlers = table[errorHandler]{kind: errhandlerKind}

func init() {
	for _, h := range []handle{MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, MPI_ERRORS_RETURN} {
		errorHandlers.define(h, errorHandler{handle: h})
	}
}

// initialErrorHandler is that of the predefined communicators until the program
// sets another, and takes the errors before MPI_Init and after MPI_Finalize.
func initialErrorHandler() *errorHandler {
	switch launchKey(control.ErrhandlerKey) {
	case "mpi_errors_return":
		return errorHandlers.find(MPI_ERRORS_RETURN)
	case "mpi_errors_abort":
		return errorHandlers.find(MPI_ERRORS_ABORT)
	}
	return errorHandlers.find(MPI_ERRORS_ARE_FATAL)
}

func (e *errorHandler) retain() *errorHandler {
	e.users.Add(1)
	return e
}

func (e *errorHandler) release() {
	if e.users.Add(-1) == 0 && !e.handle.predefined() {
		errorHandlers.remove(e.handle)
	}
}

// An owner is the part of a communicator, window, file or session that has an error
// handler. The failures of the object's requests go to that handler too.
type owner struct {
	attributed
	onError atomic.Pointer[errorHandler]
}

// noOwner stands for the owner of a request that has none.
var noOwner *owner

// An ownedError goes to its owner's handler, whichever call returns it.
type ownedError struct {
	error
	owner *owner
}

func (e ownedError) Unwrap() error { return e.error }

// blame directs err, if it is one, to the handler of o, which may be nil.
func (o *owner) blame(err error) error {
	if err == nil || o == nil {
		return err
	}
	return ownedError{err, o}
}

// findOwner returns nil unless h names an object of kind k. For files, MPI_FILE_NULL stands in.
func findOwner(k kind, h handle) *owner {
	switch k {
	case commKind:
		if c := communicators.find(h); c != nil {
			return &c.owner
		}
	case windowKind:
		if w := windows.find(h); w != nil {
			return &w.owner
		}
	case sessionKind:
		if s := sessions.find(h); s != nil {
			return &s.owner
		}
	case fileKind:
		if f := files.find(h); f != nil {
			return &f.owner
		}
		return nullFile()
	}
	return nil
}

// handlerFor returns the handler of an error in a call on h, and the object to pass to it.
// A call that makes an object without a parent is on the error handler that it is given.
func handlerFor(k kind, h handle, err error) (*errorHandler, handle) {
	if given := errorHandlers.find(h); given != nil && k == errhandlerKind {
		return given, MPI_COMM_NULL
	}
	o := cmp.Or(findOwner(k, h), ownerOfOtherErrors())
	if owned, ok := errors.AsType[ownedError](err); ok {
		o = owned.owner
	}
	if o == nil {
		return initialErrorHandler(), 0
	}
	return o.onError.Load(), o.handle
}

var selfHasHandler atomic.Bool // one that the program has set

// ownerOfOtherErrors answers for errors that concern no object. That is MPI_COMM_SELF
// since MPI 4.0, but older programs set the handler of MPI_COMM_WORLD alone.
func ownerOfOtherErrors() *owner {
	if selfHasHandler.Load() {
		return findOwner(commKind, MPI_COMM_SELF)
	}
	return findOwner(commKind, MPI_COMM_WORLD)
}

// Raise hands the error of a call on h, of kind k, to its handler, and returns the code for C.
// A function of the program is left for C to call, by NAVETTE_CALL_HANDLER.
func Raise(call string, k kind, h handle, err error, f *Frame) int {
	handler, object := handlerFor(k, h, err)
	code := recordError(call, err)
	result := code
	if errors.Is(err, errRaisedByProgram) {
		result = MPI_SUCCESS
	}
	switch handler.handle {
	case MPI_ERRORS_ABORT:
		abortComm(object, code, fmt.Errorf("%s: %w", call, err))
		fail(call, err)
	case MPI_ERRORS_ARE_FATAL:
		fail(call, err)
	case MPI_ERRORS_RETURN:
		return result
	}
	f[0], f[1], f[2], f[3] = int64(handler.function), int64(object), int64(code), int64(result)
	return callHandler
}

// errRaisedByProgram marks an error for the handler alone: the call itself succeeds.
var errRaisedByProgram = errors.New("raised by the program")

func mpiCommCallErrhandler(_ *communicator, code int) error {
	return givenError(code, errRaisedByProgram)
}
func mpiWinCallErrhandler(_ *windowObject, code int) error {
	return givenError(code, errRaisedByProgram)
}
func mpiSessionCallErrhandler(_ *session, code int) error {
	return givenError(code, errRaisedByProgram)
}

func mpiCommCreateErrhandler(function address) (handle, error) {
	return createErrorHandler(commKind, function)
}

func createErrorHandler(k kind, function address) (handle, error) {
	if function == 0 {
		return 0, fault.New(fault.Arg, "the handler's function is NULL")
	}
	h, handler := errorHandlers.reserve()
	handler.handle, handler.function, handler.kind = h, function, k
	handler.retain()
	return h, nil
}

func mpiCommSetErrhandler(c *communicator, handler *errorHandler) error {
	return c.setErrorHandler(commKind, handler)
}

func (e *errorHandler) suits(k kind) error {
	if e.function != 0 && e.kind != k {
		return fault.New(fault.Errhandler, "the handler was made for an %s, not an %s", e.kind, k)
	}
	return nil
}

func (o *owner) setErrorHandler(k kind, handler *errorHandler) error {
	if err := handler.suits(k); err != nil {
		return err
	}
	o.onError.Swap(handler.retain()).release()
	if o.handle == MPI_COMM_SELF {
		selfHasHandler.Store(true)
	}
	return nil
}

func (o *owner) getErrorHandler() handle { return o.onError.Load().retain().handle }

func mpiCommGetErrhandler(c *communicator) handle { return c.getErrorHandler() }

func mpiErrhandlerFree(variable *handle) error {
	handler, err := errorHandlers.get(*variable)
	if err != nil {
		return err
	}
	handler.release()
	*variable = MPI_ERRHANDLER_NULL
	return nil
}
