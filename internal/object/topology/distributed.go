package topology

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Distributed is the edges that end and start at one rank.
type Distributed struct {
	Sources, Destinations             []int
	Weighted                          bool
	SourceWeights, DestinationWeights []int // ignored unless Weighted
}

// Edge is a directed edge between two ranks.
type Edge struct{ From, To, Weight int }

// NewDistributed checks d against the number of ranks and returns a copy.
func NewDistributed(d Distributed, ranks int) (*Distributed, error) {
	for _, rank := range slices.Concat(d.Sources, d.Destinations) {
		err := checkRank(rank, ranks)
		if rank == ProcNull { // a neighbour that is left out, as at the edge of a grid
			err = fault.Breach(err)
		}
		if err != nil {
			return nil, err
		}
	}
	own := &Distributed{Sources: slices.Clone(d.Sources), Destinations: slices.Clone(d.Destinations), Weighted: d.Weighted}
	if !d.Weighted {
		return own, nil
	}
	if len(d.SourceWeights) != len(d.Sources) || len(d.DestinationWeights) != len(d.Destinations) {
		return nil, fault.New(fault.Arg, "%d sources and %d destinations, but %d and %d weights",
			len(d.Sources), len(d.Destinations), len(d.SourceWeights), len(d.DestinationWeights))
	}
	for _, weight := range slices.Concat(d.SourceWeights, d.DestinationWeights) {
		if err := checkWeight(weight); err != nil {
			return nil, err
		}
	}
	own.SourceWeights, own.DestinationWeights = slices.Clone(d.SourceWeights), slices.Clone(d.DestinationWeights)
	return own, nil
}

// Check refuses an edge that leaves the given number of ranks or has a negative weight.
func (e Edge) Check(ranks int) error {
	if err := checkRank(e.From, ranks); err != nil {
		return err
	}
	if err := checkRank(e.To, ranks); err != nil {
		return err
	}
	return checkWeight(e.Weight)
}

func checkWeight(weight int) error {
	if weight < 0 {
		return fault.New(fault.Arg, "an edge has the negative weight %d", weight)
	}
	return nil
}

// Around returns those of the edges that touch a rank, in the order given.
func Around(rank int, edges []Edge, weighted bool) *Distributed {
	d := &Distributed{Weighted: weighted}
	for _, e := range edges {
		if e.To == rank {
			d.Sources, d.SourceWeights = append(d.Sources, e.From), append(d.SourceWeights, e.Weight)
		}
		if e.From == rank {
			d.Destinations, d.DestinationWeights = append(d.Destinations, e.To), append(d.DestinationWeights, e.Weight)
		}
	}
	if !weighted {
		d.SourceWeights, d.DestinationWeights = nil, nil
	}
	return d
}

// Kind returns DistributedKind.
func (*Distributed) Kind() Kind { return DistributedKind }

// Neighbors returns the lists of the one rank that d describes.
func (d *Distributed) Neighbors(int) (sources, destinations []int) { return d.Sources, d.Destinations }
