package peernet

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
)

func limitRetransmission(fd uintptr, limit time.Duration) error {
	return unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(min(limit.Milliseconds(), math.MaxInt32)))
}
