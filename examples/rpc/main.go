// Rpc calls procedures on another rank over a channel. A request carries the
// sizes of its own arguments, so the server needs to know nothing in advance,
// and still receives a large argument straight into its final place.
//
//	navette run -n 3 ./examples/rpc
package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/channel"
)

const server = 0

var procedures = map[string]func([]float64) []float64{
	"sort":    func(x []float64) []float64 { return slices.Sorted(slices.Values(x)) },
	"largest": func(x []float64) []float64 { return []float64{slices.Max(x)} },
}

// send packs a name and numbers, after their lengths.
func send(ch *channel.Channel, to int, name string, numbers []float64) error {
	out := ch.BeginPacking(to)
	out.Pack([]int{len(name), len(numbers)}, channel.SendSafer, channel.ReceiveExpress)
	out.Pack([]byte(name), channel.SendCheaper, channel.ReceiveCheaper)
	out.Pack(numbers, channel.SendCheaper, channel.ReceiveCheaper)
	return out.End()
}

// receive mirrors send. The lengths are express, since the next slices are made from them.
func receive(ch *channel.Channel) (from int, name string, numbers []float64, err error) {
	in, err := ch.BeginUnpacking()
	if err != nil {
		return 0, "", nil, err
	}
	lengths := make([]int, 2)
	err = in.Unpack(lengths, channel.SendSafer, channel.ReceiveExpress)
	text, numbers := make([]byte, lengths[0]), make([]float64, lengths[1])
	err = errors.Join(err,
		in.Unpack(text, channel.SendCheaper, channel.ReceiveCheaper),
		in.Unpack(numbers, channel.SendCheaper, channel.ReceiveCheaper),
		in.End())
	return in.Source, string(text), numbers, err
}

// serve answers until every client has sent an empty name. An answer's name is its error.
func serve(ch *channel.Channel, clients int) error {
	for clients > 0 {
		from, name, argument, err := receive(ch)
		switch procedure := procedures[name]; {
		case err != nil:
		case name == "":
			clients--
		case procedure == nil:
			err = send(ch, from, "there is no procedure "+name, nil)
		default:
			err = send(ch, from, "", procedure(argument))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func call(ch *channel.Channel, name string, argument []float64) ([]float64, error) {
	if err := send(ch, server, name, argument); err != nil {
		return nil, err
	}
	_, complaint, result, err := receive(ch)
	if err == nil && complaint != "" {
		err = errors.New(complaint)
	}
	return result, err
}

// run makes rank 0 the server, and has every other rank act as client does.
func run(world *mpi.Comm, client func(ch *channel.Channel) error) error {
	ch, err := channel.Open(world)
	if err != nil {
		return err
	}
	if world.Rank() == server {
		return serve(ch, world.Size()-1)
	}
	return errors.Join(client(ch), send(ch, server, "", nil))
}

func main() {
	mpi.Main(func(world *mpi.Comm) error {
		return run(world, func(ch *channel.Channel) error {
			sorted, err := call(ch, "sort", []float64{2.5, float64(world.Rank()), 0.5})
			fmt.Printf("rank %d got %v\n", world.Rank(), sorted)
			return err
		})
	})
}
