//go:build unix

package bootstrap

import "golang.org/x/sys/unix"

// raise sends this process a signal on behalf of its agent, which knows only
// the outermost wrapper.
func raise(name string) { _ = unix.Kill(unix.Getpid(), unix.SignalNum(name)) }
