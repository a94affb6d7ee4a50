//go:build unix

package launch

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// catchSignals returns the way to undo it.
func catchSignals(signals chan<- os.Signal) (undo func()) {
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT, unix.SIGPIPE)
	signal.Ignore(unix.SIGTTIN)       // reading the terminal from the background must fail, not stop the job
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(signals, unix.SIGHUP)
	}
	return func() { signal.Stop(signals) }
}

func signalName(s os.Signal) string { return unix.SignalName(s.(syscall.Signal)) }

func signalStatus(name string) int { return 128 + int(unix.SignalNum(name)) }

func suspend() { _ = unix.Kill(unix.Getpid(), unix.SIGSTOP) }
