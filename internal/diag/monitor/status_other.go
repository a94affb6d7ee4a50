//go:build !linux

package monitor

import (
	"errors"
	"net"
)

var errLinuxOnly = errors.New("jobs can be asked for their status only on Linux")

func listen(string) (*net.UnixListener, error) { return nil, errLinuxOnly }

func isOwner(*net.UnixConn) bool { return false }

// Doors returns those of this user's jobs on this host, job by job.
func Doors() ([]Door, error) { return nil, errLinuxOnly }
