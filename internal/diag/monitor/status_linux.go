package monitor

import (
	"cmp"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func listen(address string) (*net.UnixListener, error) {
	return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
}

// isOwner asks the kernel who is at the other end, since an abstract socket has no permissions.
func isOwner(conn *net.UnixConn) (same bool) {
	raw, err := conn.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		who, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(who.Uid) == os.Geteuid()
	}) == nil && same
}

// Sockets returns the status sockets of this user's jobs on this host, job by job.
func Sockets() (found []Socket, err error) {
	sockets, err := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(sockets)) {
		_, name, ours := strings.Cut(strings.TrimSpace(line), " "+prefix())
		job, number, _ := strings.Cut(name, "/")
		_, notJob := strconv.ParseUint(job, 16, 32)
		if pid, notPID := strconv.Atoi(number); ours && notJob == nil && notPID == nil {
			found = append(found, Socket{job, pid})
		}
	}
	slices.SortFunc(found, func(a, b Socket) int { return cmp.Or(strings.Compare(a.Job, b.Job), a.PID-b.PID) })
	return slices.Compact(found), err
}
