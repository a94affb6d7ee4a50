package fault

import "errors"

type echo struct{ error }

func (e echo) Unwrap() error { return e.error }

// Echo marks err as most likely caused by an error on another rank, which
// would tell the user more. The text and class stay the same.
func Echo(err error) error { return echo{err} }

// IsEcho reports whether err has that mark.
func IsEcho(err error) bool {
	_, marked := errors.AsType[echo](err)
	return marked
}
