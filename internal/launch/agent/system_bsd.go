//go:build unix && !linux

package agent

import (
	"os/exec"
	"path/filepath"
	"syscall"
)

// socketAddress avoids TMPDIR, which can be too long for a socket.
func socketAddress(name string) string { return filepath.Join("/tmp", name) }

// Here only a member that has joined notices that its agent was killed.

func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}

func startWithLifeline(cmd *exec.Cmd) (*group, error) { return start(cmd) }
