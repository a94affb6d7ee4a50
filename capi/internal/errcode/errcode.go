// Package errcode turns errors into C's codes, and implements the functions that
// describe, add and remove codes and classes.
package errcode

import (
	"errors"
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// programError carries a code that the program gave, from a callback for instance.
type programError struct {
	code   int
	origin error
}

func (e programError) Error() string {
	text, _ := Text(e.code)
	return fmt.Sprintf("error code %d (%s) %v", e.code, text, e.origin)
}

func (e programError) Unwrap() error { return e.origin }

// Given returns an error with a code of the program's. origin says how it came.
func Given(code int, origin error) error { return programError{code, origin} }

// IsGiven reports whether the code of err is the program's.
func IsGiven(err error) bool {
	_, given := errors.AsType[programError](err)
	return given
}

var errFromCallback = errors.New("returned by a callback")

// FromCallback turns the result of a program's function into an error.
func FromCallback(code int) error {
	if code == abi.MPI_SUCCESS {
		return nil
	}
	return programError{code, errFromCallback}
}

// Of returns the code by which C knows err. The library's own codes are
// the classes, since many programs compare a result with one.
func Of(err error) int {
	if err == nil {
		return abi.MPI_SUCCESS
	}
	if given, ok := errors.AsType[programError](err); ok && fault.ClassOf(err) != fault.InStatus {
		return given.code
	}
	return int(fault.ClassOf(err))
}

var (
	mutex  sync.Mutex
	added  = map[int]*addedCode{} // by the program
	latest = map[int]string{}     // the last cause of each predefined class
	dense  int                    // how many numbers straight after MPI_ERR_LASTCODE are known to be taken

	// LastUsed is the value of MPI_LASTUSEDCODE, to which C keeps a pointer.
	LastUsed int32 = abi.MPI_ERR_LASTCODE
)

type addedCode struct {
	class int // its own number, for a class
	text  string
	codes int // how many other codes a class has
}

// The classes of the tool interface lie apart from the others.
const firstToolClass, lastToolClass = 1001, 1018

func predefined(code int) bool {
	return fault.Class(code).Known() || firstToolClass <= code && code <= lastToolClass || code == abi.MPI_ERR_LASTCODE
}

func noSuchCode(code int) error { return fault.New(fault.Arg, "%d is not an error code", code) }

// Record keeps the cause of err for MPI_Error_string and returns its code.
func Record(call string, err error) int {
	code := Of(err)
	if !IsGiven(err) {
		cause := call + ": " + err.Error()
		mutex.Lock()
		defer mutex.Unlock()
		latest[code] = cause
	}
	return code
}

// Text returns what MPI_Error_string says of a code.
func Text(code int) (string, error) {
	mutex.Lock()
	defer mutex.Unlock()
	switch {
	case added[code] != nil:
		return added[code].text, nil
	case !predefined(code):
		return "", noSuchCode(code)
	case latest[code] != "":
		return fmt.Sprintf("%v (most recently in %s)", fault.Class(code), latest[code]), nil
	}
	return fault.Class(code).Error(), nil
}

func classOf(code int) (int, error) {
	switch {
	case added[code] != nil:
		return added[code].class, nil
	case !predefined(code):
		return 0, noSuchCode(code)
	}
	return code, nil
}

// add takes the lowest free number, so that ranks that add alike get the same. It begins as a class.
func add() int {
	code := abi.MPI_ERR_LASTCODE + 1 + dense
	for added[code] != nil {
		code++
	}
	dense = code - abi.MPI_ERR_LASTCODE
	added[code] = &addedCode{class: code}
	return code
}

// settleLastUsed follows a change to class.
func settleLastUsed(class int) {
	last := max(class, int(LastUsed))
	for last > abi.MPI_ERR_LASTCODE && (added[last] == nil || added[last].class != last) {
		last--
	}
	LastUsed = int32(last)
}

func countCodes(class, change int) {
	if a := added[class]; a != nil {
		a.codes += change
	}
}

func notAdded(code int) error {
	return fault.New(fault.Arg, "%d is not a code or class that the program has added", code)
}

func ErrorString(code int, room cmem.Text) (int, error) {
	s, err := Text(code)
	return room.Set(s, abi.MPI_MAX_ERROR_STRING), err
}

func ErrorClass(code int) (int, error) {
	mutex.Lock()
	defer mutex.Unlock()
	return classOf(code)
}

func AddErrorClass() int {
	mutex.Lock()
	defer mutex.Unlock()
	class := add()
	settleLastUsed(class)
	return class
}

func AddErrorCode(class int) (int, error) {
	mutex.Lock()
	defer mutex.Unlock()
	if its, err := classOf(class); err != nil || its != class || class == abi.MPI_SUCCESS {
		return 0, fault.New(fault.Arg, "%d is not an error class", class)
	}
	code := add()
	added[code].class = class
	countCodes(class, +1)
	return code, nil
}

func AddErrorString(code int, s string) error {
	mutex.Lock()
	defer mutex.Unlock()
	switch {
	case len(s) >= abi.MPI_MAX_ERROR_STRING:
		return fault.New(fault.Arg, "the string has %d bytes; the limit is %d", len(s), abi.MPI_MAX_ERROR_STRING-1)
	case added[code] == nil:
		return notAdded(code)
	}
	added[code].text = s
	return nil
}

func RemoveErrorString(code int) error { return AddErrorString(code, "") }
func RemoveErrorCode(code int) error   { return remove(code, false) }
func RemoveErrorClass(class int) error { return remove(class, true) }

func remove(code int, isClass bool) error {
	mutex.Lock()
	defer mutex.Unlock()
	a := added[code]
	switch {
	case a == nil:
		return notAdded(code)
	case isClass != (a.class == code):
		return fault.New(fault.Arg, "%d must be removed by the counterpart of the call that added it", code)
	case a.text != "":
		return fault.New(fault.Arg, "%d still has a string; call MPI_Remove_error_string first", code)
	case a.codes > 0:
		return fault.New(fault.Arg, "class %d still has %d codes; call MPI_Remove_error_code first", code, a.codes)
	}
	delete(added, code)
	dense = min(dense, code-abi.MPI_ERR_LASTCODE-1)
	countCodes(a.class, -1)
	settleLastUsed(code)
	return nil
}
