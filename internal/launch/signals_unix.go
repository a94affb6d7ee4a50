//go:build unix

package launch

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// catchSignals returns the way to undo it.
func catchSignals(signals chan<- os.Signal) (undo func()) {
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT, unix.SIGPIPE)
	if !signal.Ignored(unix.SIGHUP) { // as under nohup
		signal.Notify(signals, unix.SIGHUP)
	}
	return func() { signal.Stop(signals) }
}

func signalName(s os.Signal) string { return unix.SignalName(s.(syscall.Signal)) }

func signalStatus(name string) int { return 128 + int(unix.SignalNum(name)) }

func suspend() { _ = unix.Kill(unix.Getpid(), unix.SIGSTOP) }

// awaitForeground waits while stdin is a terminal that another job of the shell
// holds, since reading it would stop the launcher.
func awaitForeground(stdin io.Reader, stop <-chan struct{}) {
	file, ok := stdin.(*os.File)
	for ok {
		holder, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
		own, _ := unix.Getpgid(0)
		if err != nil || holder == own || int64(holder)>>32 == int64(own) { // the call fills 32 bits: the high ones, if big-endian
			return
		}
		select {
		case <-stop:
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}
