package dynamic

import (
	"os"

	"golang.org/x/sys/windows"
)

// lock takes a byte far beyond the text, since a locked one cannot be read.
func lock(file *os.File, flags uint32) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
}

func hold(file *os.File) { _ = lock(file, windows.LOCKFILE_EXCLUSIVE_LOCK) }

func abandoned(file *os.File) bool { return lock(file, windows.LOCKFILE_FAIL_IMMEDIATELY) == nil }
