// Package resource copes with what the system rations: descriptors, memory and the
// places in a listen queue. Where it cannot, its errors name the limit.
package resource

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

type exhausted struct{ error }

func (e exhausted) Unwrap() error { return e.error }

// Exhausted marks err, whose text names a limit, as a lack in this process,
// for which no peer is to blame.
func Exhausted(err error) error { return exhausted{err} }

// IsExhausted reports whether err has that mark.
func IsExhausted(err error) bool {
	_, marked := errors.AsType[exhausted](err)
	return marked
}

// Forever is a patience that never runs out.
const Forever = time.Duration(1<<63 - 1)

const firstPause, longestPause = 200 * time.Microsecond, 50 * time.Millisecond

// Retry calls try until its error is not one that passes, ctx ends, or it has
// paused for patience in all. It returns the last result.
func Retry[T any](ctx context.Context, patience time.Duration, passes func(error) bool, try func() (T, error)) (T, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		result, err := try()
		if err == nil || !passes(err) || patience <= 0 {
			return result, err
		}
		patience -= pause
		select {
		case <-time.After(pause/2 + rand.N(pause)): // so that those who wait do not all come back at once
		case <-ctx.Done():
			return result, err
		}
	}
}
