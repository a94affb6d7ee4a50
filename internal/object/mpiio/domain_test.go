package mpiio

import (
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

var twoDomains = domains{low: 0, domain: 4096, window: 512, aggregators: 2, ranks: 2}

// irregularShare is a few runs of a long list.
func irregularShare() (s share, description []byte) {
	var offsets []int
	for i := range 1000 {
		offsets = append(offsets, 4*i+i*i%3)
	}
	layout, _ := datatype.HindexedBlock(2, offsets, datatype.Byte)
	return share{tiling: datatype.Tile(5, layout), from: 101, to: 120}, layout.AppendPortable(nil, nil)
}

func (s *share) offsets() (offsets []int) {
	for position := s.from; position < s.to; position++ {
		offsets = append(offsets, s.tiling.Offset(position))
	}
	return offsets
}

func TestShareOfALongListTravelsWithoutTheRest(t *testing.T) {
	sent, description := irregularShare()
	data := sent.encode(description)
	got, err := twoDomains.parseShare(data, 1, 0)
	if err != nil || len(data) > 100 || !slices.Equal(got.offsets(), sent.offsets()) {
		t.Errorf("%d bytes give the offsets %v, not %v: %v", len(data), got.offsets(), sent.offsets(), err)
	}
	if _, err := twoDomains.parseShare(data, 0, 1); err == nil {
		t.Error("the aggregator of another domain takes it")
	}
}

func FuzzParseShare(f *testing.F) {
	s, description := irregularShare()
	f.Add(s.encode(description))
	column, _ := datatype.Vector(100, 3, 7, datatype.Byte)
	f.Add((&share{tiling: datatype.Tile(0, column), to: 700}).encode(column.AppendPortable(nil, nil)))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := twoDomains.parseShare(data, 1, 0)
		if err != nil {
			return
		}
		if offsets := s.offsets(); !slices.IsSorted(offsets) || offsets[0] < 0 || offsets[len(offsets)-1] >= twoDomains.domain {
			t.Errorf("a share with the offsets %v is accepted", offsets)
		}
	})
}
