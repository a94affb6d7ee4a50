package dynamic

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
)

// The name service is a directory, with a file for each service. The publisher
// holds a lock on the file, so a name that a killed job has left counts as absent.

// entryMark opens a file, and the port's name is the rest of it.
const entryMark = "navette-name 1\n"

// LongestPort is the most bytes of a published name. With a terminator it fits a C program's buffer.
const LongestPort = 1023

type entry struct {
	path string
	file *os.File
}

func (e *entry) withdraw() {
	ours, _ := e.file.Stat()
	if there, err := os.Stat(e.path); err == nil && os.SameFile(ours, there) {
		defer os.Remove(e.path) //nolint:errcheck // unlocked, it counts as absent anyway
	}
	_ = e.file.Close()
}

func pathOf(r *engine.Rank, service string) (string, error) {
	if err := r.Err(); err != nil {
		return "", err
	}
	dir := settings.NameDirectory.Get(r.Process().Settings())
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fault.New(fault.Service, "set %s to a directory for published names: %w", settings.NameDirectory.Variable(), err)
		}
		dir = filepath.Join(cache, "navette", "names")
	}
	return filepath.Abs(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(service)))))
}

// readEntry returns fs.ErrNotExist unless a live process has published the file.
func readEntry(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	if abandoned(file) {
		return "", fs.ErrNotExist
	}
	text, err := io.ReadAll(io.LimitReader(file, int64(len(entryMark))+LongestPort))
	port, marked := strings.CutPrefix(string(text), entryMark)
	if err == nil && !marked {
		err = fmt.Errorf("%s was not written by this version of Navette", path)
	}
	return port, err
}

// createEntry puts a whole, locked file in place, or returns fs.ErrExist.
func createEntry(path, port string) (*entry, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft")
	if err != nil {
		return nil, err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // nobody reads a draft
	hold(draft)
	if _, err = draft.WriteString(entryMark + port); err == nil {
		err = draft.Sync() // for readers on other hosts
	}
	if err == nil {
		err = os.Link(draft.Name(), path)
	}
	if errors.Is(err, fs.ErrExist) {
		if _, unread := readEntry(path); errors.Is(unread, fs.ErrNotExist) {
			_ = os.Remove(path) // or the link fails again
			err = os.Link(draft.Name(), path)
		}
	}
	if err != nil {
		_ = draft.Close() // the first error is the news
		return nil, err
	}
	return &entry{path, draft}, nil
}

// Publish lets the user's jobs find a port under a service's name, for as long as r's process is in its job.
func Publish(r *engine.Rank, service, port string) error {
	path, err := pathOf(r, service)
	if err != nil {
		return err
	}
	if len(port) > LongestPort {
		return fault.New(fault.Port, "the port's name has %d bytes, and may have %d", len(port), LongestPort)
	}
	e, err := createEntry(path, port)
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Service, "a running job has published %q already; jobs with different values of %s keep their names apart", service, settings.NameDirectory.Variable())
	} else if err != nil {
		return fault.New(fault.Service, "cannot publish %q (see --%s): %w", service, settings.NameDirectory.Name, err)
	}
	h := resourcesOf(r.Process())
	h.mu.Lock()
	defer h.mu.Unlock()
	if old := h.published[service]; old != nil { // another process has unpublished it
		old.withdraw()
	}
	h.published[service] = e
	return nil
}

// Lookup returns the port that is published under a service's name.
func Lookup(r *engine.Rank, service string) (string, error) {
	path, err := pathOf(r, service)
	if err != nil {
		return "", err
	}
	port, err := readEntry(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.Name, "no running job has published %q in %s", service, filepath.Dir(path))
	} else if err != nil {
		return "", fault.New(fault.Name, "cannot look up %q: %w", service, err)
	}
	return port, nil
}

// Unpublish undoes Publish, also that of another process.
func Unpublish(r *engine.Rank, service, port string) error {
	path, err := pathOf(r, service)
	if err != nil {
		return err
	}
	if published, err := readEntry(path); err != nil || published != port {
		return fault.New(fault.Service, "the port %s is not published as %q", shown(port), service)
	}
	h := resourcesOf(r.Process())
	h.mu.Lock()
	defer h.mu.Unlock()
	if e := h.published[service]; e != nil {
		delete(h.published, service)
		e.withdraw()
	} else if err := os.Remove(path); err != nil {
		return fault.New(fault.Service, "cannot unpublish %q: %w", service, err)
	}
	return nil
}
