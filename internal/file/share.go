package file

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/datatype"
)

// A division cuts a range of the file into one domain for each aggregator, and each
// domain into windows. In round r, every aggregator handles its r-th window.
type division struct {
	low, domain, window int
	aggregators, ranks  int
}

const pageSize = 4096

func divide(low, high int, h hints, ranks int) division {
	d := division{low: low, window: h.window, ranks: ranks}
	if d.window%pageSize == 0 { // no two aggregators then write one page
		d.low -= low % pageSize
	}
	windows := (high-d.low-1)/d.window + 1
	d.aggregators = min(h.aggregators, windows)
	d.domain = ((windows-1)/d.aggregators + 1) * d.window
	return d
}

// rankOf spreads the aggregators evenly, and so over the hosts.
func (d division) rankOf(domain int) int {
	return int(int64(domain) * int64(d.ranks) / int64(d.aggregators))
}

func (d division) domainOf(offset int) int { return (offset - d.low) / d.domain }

// A share is what remains of one rank's data in one domain. Both ends hold it, and
// cut it into the same pieces without another word.
type share struct {
	peer     int
	tiling   datatype.Tiling
	from, to int // positions
}

// shares cuts a transfer at the borders of the domains.
func (d division) shares(t *transfer) (shares []share) {
	for from := t.from; from < t.to; {
		domain := d.domainOf(t.view.Offset(from))
		to := t.view.Reach(from, t.to, d.low+(domain+1)*d.domain)
		shares, from = append(shares, share{d.rankOf(domain), t.view.Tiling, from, to}), to
	}
	return shares
}

// round returns the next round in which s, which is not finished, has data.
func (d division) round(s *share) int {
	return (s.tiling.Offset(s.from) - d.low) % d.domain / d.window
}

// take removes from each share its piece of a round, and returns those pieces.
func (d division) take(shares []share, round int) (pieces []share) {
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

// encode takes the description of s's layout. A regular view is described in a few bytes
// however many runs it has; of a long list, only the runs of the share are sent.
func (s *share) encode(description []byte) []byte {
	const bytesPerRun = 4
	figures := [...]int{s.tiling.Origin(), s.from, s.to}
	if s.tiling.RunsIn(s.size()) < len(description)/bytesPerRun/2 {
		var offsets, lengths []int
		for offset, length := range s.tiling.Runs(s.from, s.to) {
			offsets, lengths = append(offsets, offset), append(lengths, length)
		}
		listed, _ := datatype.Hindexed(lengths, offsets, datatype.Byte) // offsets cannot overflow
		figures, description = [...]int{0, 0, s.size()}, listed.AppendPortable(nil, nil)
	}
	var data []byte
	for _, figure := range figures {
		data = binary.AppendUvarint(data, uint64(figure))
	}
	return append(data, description...)
}

// parseShare accepts only a share that lies in one domain of the given rank.
func (d division) parseShare(data []byte, peer, rank int) (share, error) {
	var figures [3]int
	for i := range figures {
		figure, n := binary.Uvarint(data)
		if n <= 0 || figure > maxOffset {
			return share{}, errMalformed
		}
		figures[i], data = int(figure), data[n:]
	}
	layout, err := datatype.ParsePortable(data, nil)
	if err != nil || layout.Size() == 0 || !layout.Verbatim() {
		return share{}, errMalformed
	}
	s := share{peer, datatype.Tile(figures[0], layout), figures[1], figures[2]}
	if s.size() <= 0 || s.tiling.Descends() || !s.tiling.Ascends() || !addressable(s.tiling, float64(s.to)) {
		return share{}, errMalformed
	}
	low, high := s.span()
	if domain := d.domainOf(low); low < d.low || domain >= d.aggregators || d.rankOf(domain) != rank || d.domainOf(high-1) != domain {
		return share{}, errMalformed
	}
	return s, nil
}
