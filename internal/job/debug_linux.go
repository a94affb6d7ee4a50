package job

import (
	"bytes"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// awaitDebugger calls announce once a debugger may attach, and returns when one has or on SIGCONT.
func awaitDebugger(announce func()) error {
	// Yama lets only ancestors attach. The owner's other processes now may; without Yama they already can.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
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
