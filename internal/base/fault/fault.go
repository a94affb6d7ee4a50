// Package fault is the error type of every layer, with the standard's classes.
package fault

import (
	"errors"
	"fmt"
)

// Error is a failure of some class. errors.Is matches the class and the cause.
type Error struct {
	Class Class
	cause error
}

// New returns an error whose text says what is wrong and, where there is one,
// the remedy. The face that the user called adds the call and the rank.
// The format may wrap a cause with %w.
func New(class Class, format string, args ...any) error {
	cause := fmt.Errorf(Spell(format), args...)
	if class == RMASync && language != "" { // whose arguments name calls too
		cause = errors.New(respell(cause.Error(), windowNamesInC))
	}
	return &Error{class, cause}
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap returns the class and the cause.
func (e *Error) Unwrap() []error { return []error{e.Class, e.cause} }

// ClassOf returns the class of err: Success for nil, Other if it has none.
func ClassOf(err error) Class {
	if err == nil {
		return Success
	}
	if class, ok := errors.AsType[Class](err); ok {
		return class
	}
	return Other
}
