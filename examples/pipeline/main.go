// Pipeline sends an image row by row, as goroutines finish the rows, and the
// receiver works on each row as it arrives: partitioned communication.
//
//	navette run -n 2 ./examples/pipeline
package main

import (
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/navette-mpi/navette/mpi"
)

const rows, columns, frames = 16, 4096, 5

func row(image []int32, i int) []int32 { return image[i*columns:][:columns] }

func draw(world *mpi.Comm) error {
	image := make([]int32, rows*columns)
	send, err := world.PsendInit(image, rows, 1, 0)
	for frame := 0; frame < frames && err == nil; frame++ {
		if err = send.Start(); err != nil {
			break
		}
		var painters errgroup.Group
		for i := range rows {
			painters.Go(func() error {
				for j := range row(image, i) {
					row(image, i)[j] = int32(frame + i)
				}
				return send.Pready(i)
			})
		}
		if err = painters.Wait(); err == nil {
			_, err = send.Wait()
		}
	}
	return err
}

// brightness returns the sum of all pixels of all frames.
func brightness(world *mpi.Comm) (sum int, err error) {
	image := make([]int32, rows*columns)
	receive, err := world.PrecvInit(image, rows, 0, 0)
	if err != nil {
		return 0, err
	}
	for range frames {
		if err := receive.Start(); err != nil {
			return 0, err
		}
		for i := 0; i < rows; {
			if arrived, err := receive.Parrived(i); err != nil {
				return 0, err
			} else if !arrived {
				continue
			}
			for _, pixel := range row(image, i) {
				sum += int(pixel)
			}
			i++
		}
		if _, err := receive.Wait(); err != nil {
			return 0, err
		}
	}
	return sum, nil
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		if world.Size() != 2 {
			return errors.New("run this on two ranks")
		}
		if world.Rank() == 0 {
			return draw(world)
		}
		sum, err := brightness(world)
		if err == nil {
			fmt.Println("brightness:", sum)
		}
		return err
	})
}
