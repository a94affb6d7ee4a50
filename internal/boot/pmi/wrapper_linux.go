package pmi

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// takeFromWrapper returns a copy of the launcher's socket from a wrapper that
// did not pass it on, as Python's subprocess does not. Wrappers are the
// ancestors that were started for this same rank. The kernel allows the copy
// only where it would allow a debugger.
func takeFromWrapper(fd, rank int) (int, error) {
	for pid := os.Getppid(); startedFor(pid, fd, rank); {
		if flags, open := procNumber(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, fd), "flags:", 8); open {
			if flags&unix.O_CLOEXEC == 0 {
				return copyDescriptor(pid, fd)
			}
			if target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd)); strings.HasPrefix(target, "socket:") {
				return 0, ErrTaken
			}
		}
		pid, _ = procNumber(fmt.Sprintf("/proc/%d/status", pid), "PPid:", 10)
	}
	return 0, errDescriptorGone
}

func startedFor(pid, fd, rank int) bool {
	raw, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // unreadable means no
	environment := strings.Split(string(raw), "\x00")
	return slices.Contains(environment, fmt.Sprint("PMI_FD=", fd)) && slices.Contains(environment, fmt.Sprint("PMI_RANK=", rank))
}

func procNumber(path, label string, base int) (int, bool) {
	raw, _ := os.ReadFile(path) // a missing file has no label
	_, after, _ := strings.Cut(string(raw), "\n"+label)
	value, _, _ := strings.Cut(after, "\n")
	n, err := strconv.ParseInt(strings.TrimSpace(value), base, 0)
	return int(n), err == nil
}

func copyDescriptor(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, errDescriptorGone
	}
	defer unix.Close(process)
	own, err := unix.PidfdGetfd(process, fd, 0)
	if err != nil {
		return 0, errDescriptorGone
	}
	if !isSocket(own) {
		unix.Close(own)
		return 0, errDescriptorGone
	}
	return own, nil
}
