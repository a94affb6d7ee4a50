package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// A collective is one call at one size.
type collective struct {
	label    string
	maxRanks int // of a communicator, or 0
	trial    func(c *mpi.Comm) trial
}

func (k collective) fits(c *mpi.Comm) bool { return k.maxRanks == 0 || c.Size() <= k.maxRanks }

var barrier = collective{label: "barrier", trial: func(c *mpi.Comm) trial {
	return func(bool) error { return c.Barrier() }
}}

// The rounds of a broadcast follow one another without a barrier, as in the usual benchmarks.
func broadcast(size int) collective {
	return collective{label: fmt.Sprintf("broadcast of %d bytes", size), trial: func(c *mpi.Comm) trial {
		buffer := make([]byte, size)
		return func(check bool) error {
			if !check {
				return c.Bcast(buffer, 0)
			}
			if clear(buffer); c.Rank() == 0 {
				copy(buffer, payload(size, size))
			}
			return cmp.Or(c.Bcast(buffer, 0), verify(buffer, size, 0))
		}
	}}
}

func allreduce(size int) collective {
	count := max(size/8, 1)
	return collective{label: fmt.Sprintf("allreduce of %d bytes", 8*count), trial: func(c *mpi.Comm) trial {
		n, mine, sums := float64(c.Size()), make([]float64, count), make([]float64, count)
		for i := range mine {
			mine[i] = float64(c.Rank() + i)
		}
		return func(check bool) error {
			if check {
				clear(sums)
			}
			err := c.Allreduce(mine, sums, mpi.Sum)
			for i := 0; check && err == nil && i < count; i++ {
				if want := n*(n-1)/2 + n*float64(i); sums[i] != want {
					err = fmt.Errorf("sum %d of an allreduce is %g, and should be %g", i, sums[i], want)
				}
			}
			return err
		}
	}}
}

// allgather is limited, since the buffers of all ranks together grow with the square of their number.
func allgather(world *mpi.Comm, size int) collective {
	const perProcess = 64 << 20
	k := collective{label: fmt.Sprintf("allgather of %d bytes", size), maxRanks: 2}
	for next := 4; next <= world.Size() && max(size, 1)*effort(world, 1, next) <= perProcess/next; next *= 2 {
		k.maxRanks = next
	}
	if 2*k.maxRanks > world.Size() {
		k.maxRanks = 0
	}
	k.trial = func(c *mpi.Comm) trial {
		all := make([]byte, size*c.Size())
		return func(check bool) error {
			if check {
				clear(all)
			}
			err := c.Allgather(payload(c.Rank(), size), all)
			for rank := 0; check && err == nil && rank < c.Size(); rank++ {
				err = verify(all[rank*size:][:size], rank, rank)
			}
			return err
		}
	}
	return k
}

func fourCollectives(world *mpi.Comm, o Options) ([]collective, error) {
	all, sizes := []collective{barrier}, o.sizes(8)
	for _, size := range sizes {
		all = append(all, broadcast(size), allreduce(size), allgather(world, size))
	}
	return all, afford(2*slices.Max(sizes), effort(world, 1, world.Size()))
}

// addTime is called by all ranks of c, and adds the time of the slowest.
func addTime(series *Series, x int, c *mpi.Comm, o Options, round trial) error {
	seconds, err := slowest(c, o, round)
	if err == nil {
		series.Add(x, seconds, microseconds)
	}
	return err
}

func collectives(world *mpi.Comm, o Options) ([]Series, error) {
	kinds, err := fourCollectives(world, o)
	if err != nil {
		return nil, err
	}
	var all []Series
	for _, k := range kinds {
		all = append(all, timesBy(ranksAxis, k.label))
	}
	for _, ranks := range growing(2, 4, world.Size()) {
		err := amongFirst(world, ranks, func(c *mpi.Comm) (err error) {
			for i := 0; i < len(kinds) && err == nil; i++ {
				if kinds[i].fits(c) {
					err = addTime(&all[i], ranks, c, o, kinds[i].trial(c))
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func communicators(world *mpi.Comm, o Options) (all []Series, err error) {
	sizes := o.sizes(4, 256, 4<<10)
	if err := afford(slices.Max(sizes), effort(world, 1, world.Size())); err != nil {
		return nil, err
	}
	measure := func(c *mpi.Comm, name string) error {
		barriers, broadcasts := timesBy("communicators", "barrier on "+name), timesBy(bytesAxis, "broadcast on "+name)
		err := addTime(&barriers, 1, c, o, barrier.trial(c))
		for i := 0; i < len(sizes) && err == nil; i++ {
			err = addTime(&broadcasts, sizes[i], c, o, broadcast(sizes[i]).trial(c))
		}
		all = append(all, barriers, broadcasts)
		return err
	}
	if err := measure(world, "world"); err != nil {
		return nil, err
	}
	duplicate, err := world.Dup()
	if err == nil {
		err = measure(duplicate, "a duplicate")
	}
	if err != nil {
		return nil, err
	}
	err = amongFirst(world, world.Size()-1, func(c *mpi.Comm) error { return measure(c, "world less one") })
	return all, err
}

// concurrent deals the ranks out to up to four communicators. With four ranks on
// each node, each communicator has one core of every node.
func concurrent(world *mpi.Comm, o Options) (all []Series, err error) {
	kinds, err := fourCollectives(world, o)
	if err != nil {
		return nil, err
	}
	parts := min(4, world.Size()/2)
	for _, k := range kinds {
		each := min(world.Size()/parts, cmp.Or(k.maxRanks, world.Size()))
		series := timesBy("communicators", fmt.Sprintf("%s among %d ranks", k.label, each))
		err := amongFirst(world, parts*each, func(c *mpi.Comm) error { return addConcurrent(&series, c, o, k, parts) })
		if err != nil {
			return nil, err
		}
		all = append(all, series)
	}
	return all, nil
}

func addConcurrent(series *Series, c *mpi.Comm, o Options, k collective, parts int) error {
	own := c.Rank() % parts
	members, err := c.Group().RangeIncl(mpi.Range{First: own, Last: c.Size() - 1, Stride: parts})
	if err != nil {
		return err
	}
	part, err := c.CreateGroup(members, 0)
	for active := 1; active <= parts && err == nil; active++ {
		round := trial(idle)
		if own < active {
			round = k.trial(part)
		}
		err = addTime(series, active, c, o, round)
	}
	return err
}
