package shm

import (
	"testing"

	"github.com/navette-mpi/navette/internal/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func withDefaults(id transport.Identity) (transport.Transport, error) {
	return New(id, settings.Values{})
}

func TestConformance(t *testing.T) { transporttest.Run(t, withDefaults) }

func TestConformanceWithSmallestRingsAndNoSingleCopy(t *testing.T) {
	transporttest.Run(t, func(id transport.Identity) (transport.Transport, error) {
		made, err := withDefaults(id)
		made.(*Transport).dataSize, made.(*Transport).singleCopy = dataSizeFor(1<<20, false), false
		return made, err
	})
}

func TestConformanceOnSharedCores(t *testing.T) {
	transporttest.Run(t, func(id transport.Identity) (transport.Transport, error) {
		made, err := withDefaults(id)
		made.(*Transport).dataSize, made.(*Transport).crowded = dataSizeFor(16, true), true
		return made, err
	})
}
