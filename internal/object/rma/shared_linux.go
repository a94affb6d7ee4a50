package rma

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

const canMap = true

func hasEnded(process int) bool { return errors.Is(unix.Kill(process, 0), unix.ESRCH) }

// allocatable returns the most bytes that an allocation could get. More would
// end the process, at once or on first use, where an error is wanted.
func allocatable() int64 {
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host)                                                                            // it fails only on a bad address
	return int64(min((uint64(host.Totalram)+uint64(host.Totalswap))*uint64(host.Unit), math.MaxInt/2)) //nolint:unconvert // the fields have 32 bits on some systems
}
