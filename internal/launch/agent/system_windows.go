package agent

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

func socketAddress(name string) string { return filepath.Join(os.TempDir(), name) }

func peerOf(net.Conn) int { return 0 }

// group is a started command. A member under it exits when its link closes.
type group struct{ leader *os.Process }

func startGroup(cmd *exec.Cmd, _ bool) (*group, error) { return startDetached(cmd) }

func startDetached(cmd *exec.Cmd) (*group, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{cmd.Process}, nil
}

func (g *group) wait() (status int, signal string) {
	state, err := g.leader.Wait()
	if err != nil {
		return 1, ""
	}
	return state.ExitCode(), ""
}

func (g *group) id() int { return g.leader.Pid }

// signal does nothing: the console delivers Ctrl-C itself, and there are no others.
func (g *group) signal(string) {}

func (g *group) kill() { _ = g.leader.Kill() }

func (g *group) killIfRunning() { g.kill() }

func OutliveSignals(func()) (undo func()) { return func() {} }
