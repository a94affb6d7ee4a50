package resource

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"
)

// refusalPatience is for systems on which a full listen queue refuses, as does the file of a dead listener.
const refusalPatience = 10 * time.Second

// DialUnix connects to a Unix socket. While the listener's queue is full it waits, until ctx ends.
func DialUnix(ctx context.Context, network, name string) (*net.UnixConn, error) {
	patience, full := Forever, func(err error) bool { return errors.Is(err, syscall.EAGAIN) }
	if runtime.GOOS != "linux" {
		patience, full = refusalPatience, func(err error) bool {
			_, missing := os.Stat(name)
			return errors.Is(err, errnoRefused) && missing == nil
		}
	}
	return Retry(ctx, patience, full, func() (*net.UnixConn, error) {
		return net.DialUnix(network, nil, &net.UnixAddr{Net: network, Name: name})
	})
}
