package mpiio

import (
	"encoding/binary"
	"testing"
)

type plainLayout struct {
	Magic, Pattern uint32
	Object         [2]uint64
	Size           uint32
	Count, Offset  uint16
}

type component struct {
	ID, Flags    uint32
	Start, End   uint64
	Offset, Size uint32
	_            [16]byte
}

type compositeLayout struct {
	Magic, Size, Generation uint32
	Flags, Count            uint16
	_                       [16]byte
	Components              [2]component
	Layouts                 [2]plainLayout
}

func layouts() (plain, composite []byte) {
	small, large := plainLayout{Magic: 0x0bd10bd0, Size: 1 << 20}, plainLayout{Magic: 0x0bd30bd0, Size: 8 << 20}
	plain, _ = binary.Append(nil, binary.NativeEndian, small)
	composite, _ = binary.Append(nil, binary.NativeEndian, compositeLayout{
		Magic: 0x0bd60bd0, Count: 2, Components: [2]component{{Offset: 128}, {Offset: 160}}, Layouts: [2]plainLayout{small, large},
	})
	return plain, composite
}

func TestLustreLayoutsGiveTheirStripe(t *testing.T) {
	plain, composite := layouts()
	if got := [...]int{lustreStripe(plain), lustreStripe(composite), lustreStripe(plain[4:])}; got != [...]int{1 << 20, 8 << 20, 0} {
		t.Errorf("the stripes are %d", got)
	}
}

func FuzzLustreStripe(f *testing.F) {
	plain, composite := layouts()
	f.Add(plain)
	f.Add(composite)
	f.Fuzz(func(t *testing.T, layout []byte) {
		if stripe := lustreStripe(layout); stripe < 0 || stripe > maxWindow {
			t.Errorf("the stripe is %d", stripe)
		}
	})
}
