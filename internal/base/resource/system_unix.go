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

// DescriptorLimit is the number of descriptors that this process may have open.
func DescriptorLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
