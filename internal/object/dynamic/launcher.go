package dynamic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// A launcher is the navette command that runs one spawned job, as a child of the spawning process.
type launcher struct {
	program  string
	job      placement.Job // once it has been met
	lifeline io.Closer
	running  context.Context
	failure  string // to be read once running has ended
}

func findNavette(order Order) (string, error) {
	for _, place := range []string{settings.Getenv(order.Environ, control.CommandVariable), order.Navette, "navette"} {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "", fault.New(fault.Spawn, "spawning takes the navette command: put it in PATH, or set %s to its path", control.CommandVariable)
}

// inherited leaves out what a launcher has worked out for this job alone.
func inherited(environ []string) []string {
	own := []string{settings.Debug.Variable()}
	if settings.Getenv(environ, control.AddressVariable) != "" {
		own = append(own, "GOMAXPROCS", "NAVETTE_SITE")
	}
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(own, name)
	})
}

func startLauncher(order Order, args []string) (*launcher, error) {
	path, err := findNavette(order)
	if err != nil {
		return nil, err
	}
	stderr := new(lastErrorReader)
	cmd := exec.Command(path, control.SpawnFlag)
	cmd.Env, cmd.Stdout, cmd.Stderr = inherited(order.Environ), os.Stdout, stderr
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fault.New(fault.Spawn, "cannot start the launcher: %w", err)
	}
	running, ended := context.WithCancel(context.Background())
	l := &launcher{program: order.Commands[0].Path, lifeline: lifeline, running: running}
	go func() {
		defer ended()
		_ = gob.NewEncoder(lifeline).Encode(args) // it fails only if the launcher has, which says why
		// A C program may reap its children itself, and then the status is unknown.
		if exit, failed := errors.AsType[*exec.ExitError](cmd.Wait()); failed {
			l.failure = cmp.Or(stderr.lastError, exit.Error())
		}
	}()
	return l, nil
}

func (l *launcher) succeeded() bool { return l.running.Err() != nil && l.failure == "" }

func (l *launcher) wait() error {
	if <-l.running.Done(); l.failure != "" {
		return fault.New(fault.Spawn, "the spawned job %s has failed: %s", l.program, l.failure)
	}
	return nil
}

func (l *launcher) kill() {
	_ = l.lifeline.Close()
	<-l.running.Done()
}

// A lastErrorReader passes on a launcher's standard error, and keeps the last line that is the launcher's own.
type lastErrorReader struct{ lastError string }

func (v *lastErrorReader) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if said, ours := bytes.CutPrefix(line, []byte("navette: ")); ours {
			v.lastError = string(bytes.TrimSpace(said))
		}
	}
	_, _ = os.Stderr.Write(text) // a closed stream is no reason to end the job
	return len(text), nil
}
