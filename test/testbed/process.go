package testbed

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// Process is a program that a test started. It ends with the test at the latest.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	output transcript
	done   chan struct{}
}

// Run runs a program on the host, demands that it succeed, and returns its output.
func (h *Host) Run(args ...string) string {
	h.t.Helper()
	return h.Start(args...).Succeed()
}

// Start starts a program on the host.
func (h *Host) Start(args ...string) *Process {
	h.t.Helper()
	return h.StartCommand(exec.Command(Need(h.t, args[0]), args[1:]...))
}

// StartCommand starts cmd on the host. Output that cmd does not redirect is
// recorded. The Process does the waiting.
func (h *Host) StartCommand(cmd *exec.Cmd) *Process {
	h.t.Helper()
	here, err := os.Getwd()
	if err != nil {
		h.t.Fatal(err)
	}
	cmd.Env = append(cmd.Environ(), h.Env...)
	cmd.Dir = cmp.Or(cmd.Dir, here)
	p := newProcess(h.t, cmd)
	h.Do(cmd.Start)
	p.watch()
	return p
}

// StartHere is like StartCommand on this machine itself, and needs no root.
func StartHere(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := newProcess(t, cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p.watch()
	return p
}

func newProcess(t testing.TB, cmd *exec.Cmd) *Process {
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.output
	}
	cmd.WaitDelay = Patience / 4 // for children that outlive it and hold its output
	return p
}

func (p *Process) watch() {
	go func() {
		_ = p.cmd.Wait() // ProcessState tells the outcome
		close(p.done)
	}()
	p.t.Cleanup(func() {
		if !p.Ended() && p.t.Failed() {
			p.t.Logf("still running: %s\n%s", p.cmd, p.Output())
		}
		_ = p.cmd.Process.Kill() // fails if it has ended
		<-p.done
	})
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Output returns what the process has written so far, on both streams.
func (p *Process) Output() string { return p.output.String() }

// Await waits until the process has written text so many times.
func (p *Process) Await(text string, times int) {
	p.t.Helper()
	Eventually(p.t, "the output "+text, func() bool {
		ended := p.Ended()
		seen := strings.Count(p.Output(), text) >= times
		if ended && !seen {
			p.t.Fatalf("%s\nended without writing %q %d times:\n%s", p.cmd, text, times, p.Output())
		}
		return seen
	})
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%s: %v\n%s", p.cmd, err, p.Output())
	}
}

// Wait returns the exit status, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("%s has not ended after %v", p.cmd, Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Succeed waits for the status 0 and returns the output.
func (p *Process) Succeed() string {
	p.t.Helper()
	if p.Wait() != 0 {
		p.t.Fatalf("%s\n%v:\n%s", p.cmd, p.cmd.ProcessState, p.Output())
	}
	return p.Output()
}

// Fail waits for any other status, demands the given texts in the output, and returns it.
func (p *Process) Fail(texts ...string) string {
	p.t.Helper()
	if p.Wait() == 0 {
		p.t.Fatalf("%s\nsucceeded:\n%s", p.cmd, p.Output())
	}
	for _, text := range texts {
		if !strings.Contains(p.Output(), text) {
			p.t.Fatalf("%s\nfailed without saying %q:\n%s", p.cmd, text, p.Output())
		}
	}
	return p.Output()
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
