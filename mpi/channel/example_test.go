package channel_test

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
)

// A length tells the receiver how much room the next piece needs. Run without a
// launcher, as here, the only rank sends to itself.
func Example() {
	mpi.Main(func(world *mpi.Comm) error {
		ch, err := channel.Open(world)
		if err != nil {
			return err
		}
		samples := []float64{0.5, 1.5, 2.5}
		out := ch.BeginPacking((world.Rank() + 1) % world.Size())
		out.Pack([]int{len(samples)}, channel.SendCheaper, channel.ReceiveExpress)
		out.Pack(samples, channel.SendCheaper, channel.ReceiveCheaper)
		if err := out.End(); err != nil {
			return err
		}

		in, err := ch.BeginUnpacking()
		if err != nil {
			return err
		}
		length := make([]int, 1)
		err = in.Unpack(length, channel.SendCheaper, channel.ReceiveExpress)
		got := make([]float64, length[0])
		err = errors.Join(err, in.Unpack(got, channel.SendCheaper, channel.ReceiveCheaper), in.End())
		fmt.Println(got, "from rank", in.Source)
		return err
	})
	// Output: [0.5 1.5 2.5] from rank 0
}
