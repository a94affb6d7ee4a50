package datatype

import (
	"encoding/binary"
	"math"
)

// AppendRuns lists the runs of the positions in [from, to), each as its distance from
// the end of the one before and its length. T must ascend, and have no negative offset.
func (t Tiling) AppendRuns(list []byte, from, to int) []byte {
	end := 0
	for offset, length := range t.Runs(from, to) {
		list = binary.AppendUvarint(binary.AppendUvarint(list, uint64(offset-end)), uint64(length))
		end = offset + length
	}
	return list
}

// ParseRuns returns a tiling whose first tile is the runs that AppendRuns has listed, at
// least one. Its layout is only for measuring: it has no constructor.
func ParseRuns(data []byte) (Tiling, error) {
	parts, end := make([]plan, 0, len(data)/2), 0
	for len(data) > 0 || len(parts) == 0 {
		var figures [2]int
		for i := range figures {
			figure, n := binary.Uvarint(data)
			if n <= 0 || figure > uint64(math.MaxInt/2-end) || figure == 0 && i == 1 {
				return Tiling{}, errBadDescription
			}
			figures[i], data, end = int(figure), data[n:], end+int(figure)
		}
		parts = append(parts, plan{offset: end - figures[1], size: figures[1]})
	}
	wire := list(parts)
	span := wire.span()
	return Tile(0, &Type{size: wire.size, lower: span.low, extent: span.length(), data: span, wire: wire}), nil
}
