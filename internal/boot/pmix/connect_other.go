//go:build !linux

package pmix

import (
	"context"
	"errors"

	"github.com/navette-mpi/navette/internal/boot/pmi"
)

// Connect fails, since the bridge is built only for Linux.
func Connect(context.Context, func(string) string, string, string) (*pmi.Client, error) {
	return nil, errors.New("that needs Linux. Start the job with navette run")
}
