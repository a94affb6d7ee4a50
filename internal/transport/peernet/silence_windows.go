package peernet

import (
	"time"

	"golang.org/x/sys/windows"
)

func limitRetransmission(fd uintptr, limit time.Duration) error {
	return windows.SetsockoptInt(windows.Handle(fd), windows.IPPROTO_TCP, windows.TCP_MAXRT, int(limit.Seconds()))
}
