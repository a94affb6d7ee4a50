package peernet

import (
	"time"

	"golang.org/x/sys/unix"
)

func limitRetransmission(fd uintptr, limit time.Duration) error {
	return unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_RXT_CONNDROPTIME, int(limit.Seconds()))
}
