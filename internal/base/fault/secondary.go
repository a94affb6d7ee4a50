package fault

import "errors"

type secondary struct{ error }

func (e secondary) Unwrap() error { return e.error }

// Secondary marks err as most likely caused by an error on another rank, which
// would tell the user more. The text and class stay the same.
func Secondary(err error) error { return secondary{err} }

// IsSecondary reports whether err has that mark.
func IsSecondary(err error) bool {
	_, marked := errors.AsType[secondary](err)
	return marked
}
