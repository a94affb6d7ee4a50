//go:build unix

package agent

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// group is a started command with all its descendants.
type group struct {
	leader   int
	reaped   atomic.Bool
	lifeline *os.File
}

// startGroup starts cmd as a process group, which the terminal's signals do not
// reach. With spareDescriptor, the whole group dies with this process where the
// system can arrange that.
func startGroup(cmd *exec.Cmd, spareDescriptor bool) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	signalOnParentDeath(cmd.SysProcAttr, unix.SIGKILL)
	if spareDescriptor {
		return startWithLifeline(cmd)
	}
	return start(cmd)
}

// startDetached starts cmd without a terminal, so that it cannot wait at a prompt.
func startDetached(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	signalOnParentDeath(cmd.SysProcAttr, unix.SIGTERM) // leaving it time to clean up
	return start(cmd)
}

func start(cmd *exec.Cmd) (*group, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{leader: cmd.Process.Pid}
	_ = cmd.Process.Release() // its handle would cost a descriptor
	return g, nil
}

// wait returns the leader's status as a shell reports it, and the signal that killed it, if any.
func (g *group) wait() (status int, signal string) {
	defer g.reaped.Store(true)
	var state unix.WaitStatus
	_, err := unix.Wait4(g.leader, &state, 0, nil)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Wait4(g.leader, &state, 0, nil)
	}
	switch {
	case err != nil:
		return 1, ""
	case state.Signaled():
		return 128 + int(state.Signal()), unix.SignalName(state.Signal())
	}
	return state.ExitStatus(), ""
}

// id is that of the group and of its leader.
func (g *group) id() int { return g.leader }

func (g *group) signal(name string) { _ = unix.Kill(-g.leader, unix.SignalNum(name)) }

func (g *group) kill() {
	g.signal("SIGKILL")
	g.lifeline.Close()
	if !g.reaped.Load() {
		_ = unix.Kill(g.leader, unix.SIGKILL) // it may have moved to another group
	}
}

func (g *group) killIfRunning() {
	if !g.reaped.Load() {
		g.kill()
	}
}

// OutliveSignals keeps the links up when a scheduler signals everything on the
// host, and calls terminated on SIGTERM. It returns the way to undo that.
func OutliveSignals(terminated func()) (undo func()) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE)
	go func() {
		for s := range signals {
			if s == unix.SIGTERM {
				terminated()
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
