// Survivor spreads heat along a rod, and outlives the ranks that it loses. The
// others shrink their communicator, share out the last checkpoint and go on. The
// answer is the same, to the bit, whoever dies and when.
//
//	navette run --survive -n 4 ./examples/survivor -lose 2
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/navette-mpi/navette/mpi"
)

func main() {
	var p problem
	flag.IntVar(&p.points, "points", 1000, "points on the rod")
	flag.IntVar(&p.legs, "legs", 10, "checkpoints to compute")
	flag.StringVar(&p.path, "checkpoint", "rod.checkpoint", "a file that all ranks can reach")
	lose := flag.Int("lose", -1, "this rank exits half way")
	flag.Parse()
	mpi.Main(func(world *mpi.Comm) error {
		survivors, hottest, err := p.solve(world, func(step int) {
			if world.Rank() == *lose && step == p.legs*stepsPerLeg/2+stepsPerLeg/2 {
				os.Exit(1)
			}
		})
		if err != nil || survivors.Rank() != 0 {
			return err
		}
		fmt.Printf("the hottest point is at %v, say %d of %d ranks\n", hottest, survivors.Size(), world.Size())
		return os.Remove(p.path)
	})
}

type problem struct {
	points, legs int
	path         string
}

// solve computes leg after leg. One counts only once all survivors agree that it is saved.
func (p problem) solve(c *mpi.Comm, beforeStep func(int)) (survivors *mpi.Comm, hottest float64, err error) {
	if p.points < c.Size() || p.points > 1<<30 || p.legs < 1 {
		return nil, 0, fmt.Errorf("there must be %d to %d points and at least one leg, not %d and %d", c.Size(), 1<<30, p.points, p.legs)
	}
	var piece *piece
	for leg := 0; leg < p.legs; {
		var trouble error
		if piece == nil {
			piece, trouble = p.load(c, leg)
		}
		if trouble == nil {
			hottest, trouble = p.runLeg(c, piece, leg, beforeStep)
		}
		if trouble != nil {
			if !isLoss(trouble) {
				return nil, 0, trouble
			}
			if err := c.Revoke(); err != nil { // which frees those who wait for this rank
				return nil, 0, err
			}
		}
		switch saved, err := c.Agree(trouble == nil); {
		case saved && err == nil:
			leg++
			continue
		case err != nil && !isLoss(err):
			return nil, 0, err
		}
		if c, err = c.Shrink(); err != nil {
			return nil, 0, err
		}
		piece = nil
	}
	return c, hottest, nil
}

func isLoss(err error) bool {
	return errors.Is(err, mpi.ErrProcAborted) || errors.Is(err, mpi.ErrRevoked)
}

// offset alternates between two copies of the rod, so a save that is cut short spoils only the older one.
func (p problem) offset(leg int, piece *piece) int64 {
	return 8 * (int64(leg%2*p.points) + int64(piece.first))
}

// load returns this rank's piece of the rod before a leg.
func (p problem) load(c *mpi.Comm, leg int) (*piece, error) {
	piece := newPiece(c, p.points)
	if leg == 0 {
		return piece, nil
	}
	file, err := c.FileOpen(p.path, mpi.ModeReadOnly)
	if err != nil {
		return nil, err
	}
	_, err = file.ReadAtAll(piece.inside(), p.offset(leg, piece))
	return piece, cmp.Or(err, file.Close())
}

func (p problem) runLeg(c *mpi.Comm, piece *piece, leg int, beforeStep func(int)) (hottest float64, err error) {
	for step := range stepsPerLeg {
		beforeStep(leg*stepsPerLeg + step)
		if err := piece.step(c); err != nil {
			return 0, err
		}
	}
	file, err := c.FileOpen(p.path, mpi.ModeCreate|mpi.ModeWriteOnly)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(file.WriteAtAll(piece.inside(), p.offset(leg+1, piece)), file.Close()); err != nil {
		return 0, err
	}
	return c.AllreduceOne(piece.hottest(), mpi.Max)
}
