package group

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// runBytes is the size of a run on the wire: first endpoint, stride and count.
const runBytes = 8 + 4 + 4

// Append appends the group's wire form, whose size follows the number of runs.
func (g *Group) Append(b []byte) []byte {
	for _, r := range g.runs {
		b = binary.LittleEndian.AppendUint64(b, uint64(r.First))
		b = binary.LittleEndian.AppendUint32(b, uint32(r.Stride))
		b = binary.LittleEndian.AppendUint32(b, uint32(r.Count))
	}
	return b
}

// Parse reads what Append wrote.
func Parse(data []byte) (*Group, error) {
	if len(data)%runBytes != 0 {
		return nil, fault.New(fault.Intern, "a peer described a group in %d bytes, not a multiple of %d", len(data), runBytes)
	}
	var b Builder
	for size := int64(0); len(data) > 0; data = data[runBytes:] {
		r := Run{
			First:  placement.Endpoint(binary.LittleEndian.Uint64(data)),
			Stride: int(int32(binary.LittleEndian.Uint32(data[8:]))),
			Count:  int(int32(binary.LittleEndian.Uint32(data[12:]))),
		}
		size += int64(r.Count)
		if !r.valid() || size > placement.MaxRanks {
			return nil, fault.New(fault.Intern, "a peer described a group with the impossible run %+v", r)
		}
		b.AddRun(r)
	}
	return b.Group(), nil
}

func (r Run) valid() bool {
	first := int64(r.First.Rank())
	last := first + int64(r.Count-1)*int64(r.Stride)
	return r.Count > 0 && r.Stride != 0 && min(first, last) >= 0 && max(first, last) < placement.MaxRanks
}
