//go:build !linux

package monitor

import (
	"errors"
	"net"
)

var errLinuxOnly = errors.New("jobs can be asked for their status only on Linux")

func listen(string) (*net.UnixListener, error) { return nil, errLinuxOnly }

func isOwner(*net.UnixConn) bool { return false }

// Sockets returns the status sockets of this user's jobs on this host, job by job.
func Sockets() ([]Socket, error) { return nil, errLinuxOnly }
