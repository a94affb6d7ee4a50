//go:build !windows

package resource

import (
	"math"
	"syscall"
)

const (
	errnoRefused       = syscall.ECONNREFUSED
	errnoNoDescriptors = syscall.EMFILE
)

func descriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
