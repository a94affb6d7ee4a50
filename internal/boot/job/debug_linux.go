package job

import (
	"bytes"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// awaitDebugger calls announce once a debugger may attach, and returns when one has or on SIGCONT.
func awaitDebugger(announce func()) error {
	sharedmem.AllowAnyPtrace()
	released := make(chan os.Signal, 1)
	signal.Notify(released, unix.SIGCONT)
	defer signal.Stop(released)
	announce()
	for {
		state, err := os.ReadFile("/proc/self/status")
		if err != nil || !bytes.Contains(state, []byte("\nTracerPid:\t0\n")) {
			return err
		}
		select {
		case <-released:
			return nil
		case <-time.After(50 * time.Millisecond):
		}
	}
}
