// Package fragment declares what the manual's Go fragments use without declaring it.
package fragment

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
	"github.com/navette-mpi/navette/mpi/mpitest"
	"github.com/navette-mpi/navette/mpi/peruse"
)

type (
	Body     struct{ X, Y, Mass float64 }
	Particle struct{ X, Y float64 }
)

var (
	t        *testing.T
	ctx      context.Context
	world, c *mpi.Comm
	name     string

	to, from, up, down, tag, root, owner                  int
	n, nx, ny, nz, rows, width, columns, firstColumn      int
	x, step, steps                                        int
	local, residual                                       float64
	length                                                []int
	above, below, first, last, mine, total, found, values []float64
	grid, cube, vector, matrix, samples                   []float64
	bodies                                                []Body
	leaving                                               []Particle

	solve, save func(*mpi.Comm) error
	work        func(*mpi.Comm, int) error
)
