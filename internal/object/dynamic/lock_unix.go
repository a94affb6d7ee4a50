//go:build unix

package dynamic

import (
	"os"

	"golang.org/x/sys/unix"
)

// hold locks a file until it is closed. On a file system without locks, no file ever seems abandoned.
func hold(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_EX) }

func abandoned(file *os.File) bool {
	return unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil
}
