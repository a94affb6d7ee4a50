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

// A subject says which argument of a function chooses the handler of its errors.
type subject struct {
	role role
	word int
}

type role uint8

const (
	noArgument      role = iota // the handler is that of MPI_COMM_SELF
	commArgument                // an MPI_Comm
	commVariable                // a pointer to one
	windowArgument              // an MPI_Win
	windowVariable              // a pointer to one
	sessionArgument             // an MPI_Session
	sessionVariable             // a pointer to one
	fileArgument                // an MPI_File
	fileVariable                // a pointer to one
	noFile                      // the handler is that of MPI_FILE_NULL
	handlerArgument             // an MPI_Errhandler for the object that the call makes
	returnsErrors               // the tool interface has no handler
)

// commError is the failure of a request or message, which goes to its communicator's handler.
type commError struct {
	error
	comm *communicator
}

func (e commError) Unwrap() error { return e.error }

// blame directs err, if it is one, to the handler of c, which may be nil.
func (c *communicator) blame(err error) error {
	if err == nil || c == nil {
		return err
	}
	return commError{err, c}
}

// handler returns the handler for err and the object to pass to it.
func (s subject) handler(f *Frame, err error) (*errorHandler, handle) {
	var c *communicator
	switch s.role {
	case commArgument:
		c = communicators.find(f.handle(s.word))
	case commVariable:
		if variable := f.address(s.word).as[handle](); variable != nil {
			c = communicators.find(*variable)
		}
	case windowArgument:
		c = ownerOfWindow(f.handle(s.word))
	case windowVariable:
		if variable := f.address(s.word).as[handle](); variable != nil {
			c = ownerOfWindow(*variable)
		}
	case sessionArgument:
		c = ownerOfSession(f.handle(s.word))
	case sessionVariable:
		if variable := f.address(s.word).as[handle](); variable != nil {
			c = ownerOfSession(*variable)
		}
	case fileArgument:
		c = ownerOfFile(f.handle(s.word))
	case fileVariable:
		c = ownerOfFile(*cmp.Or(f.address(s.word).as[handle](), new(handle)))
	case noFile:
		c = nullFile()
	case handlerArgument:
		if handler := errorHandlers.find(f.handle(s.word)); handler != nil {
			return handler, MPI_COMM_NULL
		}
	case returnsErrors:
		return errorHandlers.find(MPI_ERRORS_RETURN), 0
	}
	if blamed, ok := errors.AsType[commError](err); ok {
		c = blamed.comm
	}
	if c == nil {
		c = ownerOfOtherErrors()
	}
	if c == nil {
		return initialErrorHandler(), 0
	}
	return c.onError.Load(), c.handle
}

var selfHasHandler atomic.Bool // one that the program has set

// ownerOfOtherErrors answers for errors that concern no object. That is MPI_COMM_SELF
// since MPI 4.0, but older programs set the handler of MPI_COMM_WORLD alone.
func ownerOfOtherErrors() *communicator {
	if selfHasHandler.Load() {
		return communicators.find(MPI_COMM_SELF)
	}
	return communicators.find(MPI_COMM_WORLD)
}

// raise hands err to its error handler and returns the result of Dispatch.
func (e *entry) raise(f *Frame, err error) int {
	handler, object := e.subject.handler(f, err)
	code := errorCodes.record(e.name, err)
	result := code
	if errors.Is(err, errRaisedByProgram) {
		result = MPI_SUCCESS
	}
	switch handler.handle {
	case MPI_ERRORS_ABORT:
		abortComm(object, codeOf(err), fmt.Errorf("%s: %w", e.name, err))
		fail(e.name, err)
	case MPI_ERRORS_ARE_FATAL:
		fail(e.name, err)
	case MPI_ERRORS_RETURN:
		return result
	}
	f[0], f[1], f[2], f[3] = int64(handler.function), int64(object), int64(code), int64(result)
	return callHandler
}

// errRaisedByProgram marks an error for the handler alone: the call itself succeeds.
var errRaisedByProgram = errors.New("raised by the program")

func mpiCommCallErrhandler(_ *communicator, code int) error {
	return programError{code, errRaisedByProgram}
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
		return fault.New(fault.Errhandler, "the handler was made for an %s, not an %s", kinds[e.kind].name, kinds[k].name)
	}
	return nil
}

func (c *communicator) setErrorHandler(k kind, handler *errorHandler) error {
	if err := handler.suits(k); err != nil {
		return err
	}
	c.onError.Swap(handler.retain()).release()
	if c.handle == MPI_COMM_SELF {
		selfHasHandler.Store(true)
	}
	return nil
}

func mpiCommGetErrhandler(c *communicator) handle { return c.onError.Load().retain().handle }

func mpiErrhandlerFree(variable *handle) error {
	handler, err := errorHandlers.get(*variable)
	if err != nil {
		return err
	}
	handler.release()
	*variable = MPI_ERRHANDLER_NULL
	return nil
}
