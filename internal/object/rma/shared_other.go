//go:build !linux

package rma

import "math"

const canMap = false

func hasEnded(int) bool { return false }

func allocatable() int64 { return min(1<<44, math.MaxInt/2) }
