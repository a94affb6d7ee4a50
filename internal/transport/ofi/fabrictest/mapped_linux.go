package fabrictest

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// isMapped uses msync, which does nothing here but fail on a hole.
func isMapped(memory []byte) bool {
	span := fabric.SpanOf(memory)
	span.Start &^= uintptr(os.Getpagesize() - 1)
	_, _, errno := unix.Syscall(unix.SYS_MSYNC, span.Start, span.End-span.Start, unix.MS_ASYNC)
	return errno == 0
}
