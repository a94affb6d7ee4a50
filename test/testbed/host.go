package testbed

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Host is one machine of a test. Its methods fail the test on any error.
type Host struct {
	Name string
	// Env is added to the environment of the programs started on the host.
	Env []string
	// Interfaces are the host's ends of links, in the order they were made.
	Interfaces []*Interface

	t    testing.TB
	init *exec.Cmd // process 1; all others die with it
}

// NewHost returns a host that has only loopback. It lasts until the test ends.
func NewHost(t testing.TB, name string) *Host {
	t.Helper()
	skipIfOff(t)
	if os.Geteuid() != 0 {
		Lack(t, "root on Linux, to make network namespaces")
	}
	Need(t, "ip")
	// cat ends when this process does. Ignoring SIGCHLD makes it reap orphans.
	h := &Host{Name: name, t: t, init: exec.Command("env", "--ignore-signal=CHLD", "cat")}
	lifeline, err := h.init.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := startIsolated(h.init); err != nil {
		Lack(t, fmt.Sprintf("the right to make namespaces (%v)", err))
	}
	t.Cleanup(func() {
		lifeline.Close()
		if err := h.init.Wait(); err != nil {
			t.Errorf("ending host %s: %v", name, err)
		}
	})
	h.Run("mount", "-t", "proc", "proc", "/proc")
	h.Do(func() error { return setHostname(name) })
	h.Hide("/dev/shm")
	h.Hide("/run")
	h.Run("ip", "link", "set", "lo", "up")
	return h
}

// Do calls f on a thread of the host. Sockets that f itself opens belong to the
// host for good; goroutines that it starts do not.
func (h *Host) Do(f func() error) {
	h.t.Helper()
	if err := within(h.init.Process.Pid, f); err != nil {
		h.t.Fatalf("on %s: %v", h.Name, err)
	}
}

// Addr returns the address of the host's first interface.
func (h *Host) Addr() netip.Addr { return h.Interfaces[0].Addr }

// Hide gives the host an empty directory of its own in place of dir.
func (h *Host) Hide(dir string) {
	h.t.Helper()
	h.Do(func() error { return mountEmpty(dir) })
}

// Replace gives the host its own version of an existing file.
func (h *Host) Replace(path, text string) {
	h.t.Helper()
	own := "/run/" + strings.ReplaceAll(path, "/", "_")
	h.Do(func() error {
		if err := os.WriteFile(own, []byte(text), 0o644); err != nil {
			return err
		}
		return mountOver(own, path)
	})
}

// Task is a live process of a host.
type Task struct {
	ID   int // as the host numbers it
	Args []string
}

// Tasks returns the host's live processes whose command line contains text.
func (h *Host) Tasks(text string) []Task {
	h.t.Helper()
	var tasks []Task
	h.Do(func() error {
		paths, err := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			raw, _ := os.ReadFile(path) // empty once the process has ended
			args := strings.Split(strings.TrimSuffix(string(raw), "\x00"), "\x00")
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			if id > 1 && len(raw) > 0 && strings.Contains(strings.Join(args, " "), text) {
				tasks = append(tasks, Task{id, args})
			}
		}
		return err
	})
	return tasks
}

// Signal sends a signal to processes of the host.
func (h *Host) Signal(signal syscall.Signal, tasks ...Task) {
	h.t.Helper()
	ids := []string{"sh", "-c", `kill "$@"`, "kill", fmt.Sprint("-", int(signal))}
	for _, task := range tasks {
		ids = append(ids, strconv.Itoa(task.ID))
	}
	h.Run(ids...)
}
