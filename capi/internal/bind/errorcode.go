package bind

import (
	"errors"
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// programError carries a code that the program gave, from a callback for instance.
type programError struct {
	code   int
	origin error
}

func (e programError) Error() string {
	text, _ := errorCodes.text(e.code)
	return fmt.Sprintf("error code %d (%s) %v", e.code, text, e.origin)
}

func (e programError) Unwrap() error { return e.origin }

var errFromCallback = errors.New("returned by a callback")

// callbackError turns the result of a program's function into an error.
func callbackError(code int) error {
	if code == MPI_SUCCESS {
		return nil
	}
	return programError{code, errFromCallback}
}

// codeOf returns the code by which C knows err. The library's own codes are
// the classes, since many programs compare a result with one.
func codeOf(err error) int {
	if err == nil {
		return MPI_SUCCESS
	}
	if given, ok := errors.AsType[programError](err); ok && fault.ClassOf(err) != fault.InStatus {
		return given.code
	}
	return int(fault.ClassOf(err))
}

// A codeRegistry holds the codes and classes that the program has added, and
// the latest cause of each predefined class.
type codeRegistry struct {
	mutex  sync.Mutex
	added  map[int]*addedCode
	latest map[int]string
	dense  int // how many numbers straight after MPI_ERR_LASTCODE are known to be taken
}

type addedCode struct {
	class int // its own number, for a class
	text  string
	codes int // how many other codes a class has
}

var errorCodes = codeRegistry{added: map[int]*addedCode{}, latest: map[int]string{}}

// The classes of the tool interface lie apart from the others.
const firstToolClass, lastToolClass = 1001, 1018

func predefinedCode(code int) bool {
	return fault.Class(code).Known() || firstToolClass <= code && code <= lastToolClass || code == MPI_ERR_LASTCODE
}

func noSuchCode(code int) error { return fault.New(fault.Arg, "%d is not an error code", code) }

// record keeps the cause of err for MPI_Error_string and returns its code.
func (r *codeRegistry) record(call string, err error) int {
	code := codeOf(err)
	if _, given := errors.AsType[programError](err); !given {
		cause := call + ": " + err.Error()
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.latest[code] = cause
	}
	return code
}

func (r *codeRegistry) text(code int) (string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.added[code] != nil:
		return r.added[code].text, nil
	case !predefinedCode(code):
		return "", noSuchCode(code)
	case r.latest[code] != "":
		return fmt.Sprintf("%v (most recently in %s)", fault.Class(code), r.latest[code]), nil
	}
	return fault.Class(code).Error(), nil
}

func (r *codeRegistry) class(code int) (int, error) {
	switch {
	case r.added[code] != nil:
		return r.added[code].class, nil
	case !predefinedCode(code):
		return 0, noSuchCode(code)
	}
	return code, nil
}

// add returns the lowest free number, so that ranks that add alike get the same.
func (r *codeRegistry) add() (int, *addedCode) {
	code := MPI_ERR_LASTCODE + 1 + r.dense
	for r.added[code] != nil {
		code++
	}
	r.dense = code - MPI_ERR_LASTCODE
	r.added[code] = &addedCode{class: code}
	return code, r.added[code]
}

// change runs edit, with the lock held.
func (r *codeRegistry) change(edit func() error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return edit()
}

// settleLastClass sets MPI_LASTUSEDCODE after a change to class.
func (r *codeRegistry) settleLastClass(class int) {
	attribute := environmentAttribute(MPI_LASTUSEDCODE)
	last := max(class, int(*attribute))
	for last > MPI_ERR_LASTCODE && (r.added[last] == nil || r.added[last].class != last) {
		last--
	}
	*attribute = int32(last)
}

func (r *codeRegistry) countCodes(class, change int) {
	if added := r.added[class]; added != nil {
		added.codes += change
	}
}

// changeAdded is change for a code that the program must have added.
func (r *codeRegistry) changeAdded(code int, edit func(*addedCode) error) error {
	return r.change(func() error {
		if r.added[code] == nil {
			return fault.New(fault.Arg, "%d is not a code or class that the program has added", code)
		}
		return edit(r.added[code])
	})
}

func mpiErrorString(code int, room text) (int, error) {
	s, err := errorCodes.text(code)
	return room.set(s, MPI_MAX_ERROR_STRING), err
}

func mpiErrorClass(code int) (int, error) {
	errorCodes.mutex.Lock()
	defer errorCodes.mutex.Unlock()
	return errorCodes.class(code)
}

func mpiAddErrorClass() (class int, err error) {
	err = errorCodes.change(func() error {
		class, _ = errorCodes.add()
		errorCodes.settleLastClass(class)
		return nil
	})
	return class, err
}

func mpiAddErrorCode(class int) (code int, err error) {
	err = errorCodes.change(func() error {
		if its, err := errorCodes.class(class); err != nil || its != class || class == MPI_SUCCESS {
			return fault.New(fault.Arg, "%d is not an error class", class)
		}
		var added *addedCode
		code, added = errorCodes.add()
		added.class = class
		errorCodes.countCodes(class, +1)
		return nil
	})
	return code, err
}

func mpiAddErrorString(code int, s string) error {
	if len(s) >= MPI_MAX_ERROR_STRING {
		return fault.New(fault.Arg, "the string has %d bytes; the limit is %d", len(s), MPI_MAX_ERROR_STRING-1)
	}
	return errorCodes.changeAdded(code, func(added *addedCode) error {
		added.text = s
		return nil
	})
}

func mpiRemoveErrorString(code int) error {
	return errorCodes.changeAdded(code, func(added *addedCode) error {
		added.text = ""
		return nil
	})
}

func mpiRemoveErrorCode(code int) error { return errorCodes.remove(code, false) }

func mpiRemoveErrorClass(class int) error { return errorCodes.remove(class, true) }

func (r *codeRegistry) remove(code int, isClass bool) error {
	return r.changeAdded(code, func(added *addedCode) error {
		if isClass != (added.class == code) {
			return fault.New(fault.Arg, "%d must be removed by the counterpart of the call that added it", code)
		}
		if added.text != "" {
			return fault.New(fault.Arg, "%d still has a string; call MPI_Remove_error_string first", code)
		}
		if added.codes > 0 {
			return fault.New(fault.Arg, "class %d still has %d codes; call MPI_Remove_error_code first", code, added.codes)
		}
		delete(r.added, code)
		r.dense = min(r.dense, code-MPI_ERR_LASTCODE-1)
		r.countCodes(added.class, -1)
		r.settleLastClass(code)
		return nil
	})
}
