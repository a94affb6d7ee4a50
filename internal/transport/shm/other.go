//go:build !linux

package shm

import (
	"errors"
	"reflect"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
)

// Available reports whether this system has the transport.
const Available = false

// New fails: the transport needs Linux.
func New(transport.Identity, settings.Values) (transport.Transport, error) {
	return nil, errors.New("shared memory between processes needs Linux; use TCP, or several ranks per process")
}

// SharedTypes returns nil.
func SharedTypes() []reflect.Type { return nil }

// SharedConstants returns nil.
func SharedConstants() map[string]int { return nil }

// Reaches reports false.
func Reaches(_, _ []byte) bool { return false }
