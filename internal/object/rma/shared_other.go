//go:build !linux

package rma

import (
	"errors"
	"math"
)

const canMap = false

var errNeedsLinux = errors.New("processes share memory only on Linux: run the ranks in one process")

func (*segment) create(int) error { return errNeedsLinux }
func (*segment) open(int) error   { return errNeedsLinux }

func hasEnded(int) bool { return false }

func allocatable() int64 { return min(1<<44, math.MaxInt/2) }
