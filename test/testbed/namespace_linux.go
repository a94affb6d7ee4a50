package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// startIsolated starts cmd as the first process of new namespaces.
func startIsolated(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   unix.CLONE_NEWNET | unix.CLONE_NEWUTS | unix.CLONE_NEWPID,
		Unshareflags: unix.CLONE_NEWNS, // this way Go also makes the mounts private
	}
	return cmd.Start()
}

// within calls f on a thread that has entered the namespaces of a process, and
// that ends afterwards.
func within(pid int, f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end. While it is held here, another is picked.
			defer runtime.UnlockOSThread()
			result <- within(pid, f)
			return
		}
		err := enter(pid)
		if err == nil {
			err = f()
		}
		result <- err
	}()
	return <-result
}

func enter(pid int) error {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	// Mounts come last, since they change what /proc shows.
	for _, kind := range []string{"net", "uts", "pid", "mnt"} {
		namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, kind))
		if err != nil {
			return err
		}
		err = unix.Setns(int(namespace.Fd()), 0)
		namespace.Close()
		if err != nil {
			return os.NewSyscallError("setns "+kind, err)
		}
	}
	return nil
}

func setHostname(name string) error { return unix.Sethostname([]byte(name)) }

func mountEmpty(dir string) error { return unix.Mount("tmpfs", dir, "tmpfs", 0, "") }

func mountOver(source, target string) error { return unix.Mount(source, target, "", unix.MS_BIND, "") }

// writeExecutable keeps other tests from forking meanwhile: a child that held
// the file open for writing would make it fail to run, as "text file busy".
func writeExecutable(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o755)
}
