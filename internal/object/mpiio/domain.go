package mpiio

import (
	"encoding/binary"
	"math"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// domains cuts a range of the file into one domain for each aggregator, and each
// domain into windows. In round r, every aggregator handles its r-th window.
type domains struct {
	low, domain, window int
	aggregators, ranks  int
}

const pageSize = 4096

// divide keeps to the stripes: a window is whole stripes or lies in one, and no two
// aggregators write one stripe. Only a small window that does not divide the stripe cannot.
func divide(low, high int, h hints, ranks int) domains {
	d := domains{window: h.window, ranks: ranks}
	if d.window > h.stripe {
		d.window -= d.window % h.stripe
	}
	unit := d.window
	if h.stripe%d.window == 0 {
		unit = h.stripe
	}
	d.low = low - low%unit
	units := (high-d.low-1)/unit + 1
	d.aggregators = min(h.aggregators, units)
	d.domain = ((units-1)/d.aggregators + 1) * unit
	return d
}

// rankOf spreads the aggregators evenly, and so over the hosts.
func (d domains) rankOf(domain int) int {
	return int(int64(domain) * int64(d.ranks) / int64(d.aggregators))
}

func (d domains) domainOf(offset int) int { return (offset - d.low) / d.domain }

// A share is what remains of one rank's data in one domain. Both ends hold it, and
// cut it into the same pieces without another word.
type share struct {
	peer     int
	tiling   datatype.Tiling
	from, to int // positions
}

// shares cuts a transfer at the borders of the domains.
func (d domains) shares(t *transfer) (shares []share) {
	for from := t.from; from < t.to; {
		domain := d.domainOf(t.view.Offset(from))
		to := t.view.Reach(from, t.to, d.low+(domain+1)*d.domain)
		shares, from = append(shares, share{d.rankOf(domain), t.view.Tiling, from, to}), to
	}
	return shares
}

// round returns the next round in which s, which is not finished, has data.
func (d domains) round(s *share) int {
	return (s.tiling.Offset(s.from) - d.low) % d.domain / d.window
}

const noRound = math.MaxInt

// nextRound returns the first round in which any of some shares has data, or noRound.
func (d domains) nextRound(shares []share) int {
	round := noRound
	for i := range shares {
		if shares[i].size() > 0 {
			round = min(round, d.round(&shares[i]))
		}
	}
	return round
}

// take removes from each share its piece of a round, and returns those pieces.
func (d domains) take(shares []share, round int) (pieces []share) {
	for i := range shares {
		if s := &shares[i]; s.from < s.to && d.round(s) == round {
			start := s.tiling.Offset(s.from)
			end := s.tiling.Reach(s.from, s.to, start-(start-d.low)%d.window+d.window)
			pieces, s.from = append(pieces, share{s.peer, s.tiling, s.from, end}), end
		}
	}
	return pieces
}

func (s *share) size() int { return s.to - s.from }

func (s *share) span() (low, high int) { return s.tiling.Offset(s.from), s.tiling.Offset(s.to-1) + 1 }

// The forms in which a share travels.
const (
	listed    = iota // its runs
	described        // its origin, its positions and its layout
)

// encode takes the description of s's layout. A regular view is described in a few bytes
// however many runs it has; of a long list, only the runs of the share are sent.
// So the cost follows the data of an access, and not the size of the view.
func (s *share) encode(description []byte) []byte {
	if s.tiling.RunsIn(s.size()) < len(description) {
		return s.tiling.AppendRuns([]byte{listed}, s.from, s.to)
	}
	data := []byte{described}
	for _, figure := range [...]int{s.tiling.Origin(), s.from, s.to} {
		data = binary.AppendUvarint(data, uint64(figure))
	}
	return append(data, description...)
}

func decodeShare(data []byte) (s share, ok bool) {
	if len(data) == 0 {
		return s, false
	}
	form, data := data[0], data[1:]
	if form == listed {
		tiling, err := datatype.ParseRuns(data)
		if err != nil {
			return s, false
		}
		return share{tiling: tiling, to: tiling.Layout().Size()}, true
	}
	var figures [3]int
	for i := range figures {
		figure, n := binary.Uvarint(data)
		if n <= 0 || figure > maxOffset {
			return s, false
		}
		figures[i], data = int(figure), data[n:]
	}
	layout, err := datatype.ParsePortable(data, nil)
	if form != described || err != nil || layout.Size() == 0 || !layout.Verbatim() {
		return s, false
	}
	s = share{tiling: datatype.Tile(figures[0], layout), from: figures[1], to: figures[2]}
	return s, s.size() > 0 && !s.tiling.Descends() && s.tiling.Ascends() && addressable(s.tiling, float64(s.to))
}

// parseShare accepts only a share that lies in one domain of the given rank.
func (d domains) parseShare(data []byte, peer, rank int) (share, error) {
	s, ok := decodeShare(data)
	if s.peer = peer; !ok {
		return share{}, errMalformed
	}
	low, high := s.span()
	if domain := d.domainOf(low); low < d.low || domain >= d.aggregators || d.rankOf(domain) != rank || d.domainOf(high-1) != domain {
		return share{}, errMalformed
	}
	return s, nil
}
