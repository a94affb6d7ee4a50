//go:build !linux && !darwin && !windows

package peernet

import (
	"errors"
	"time"
)

func limitRetransmission(uintptr, time.Duration) error { return errors.ErrUnsupported }
