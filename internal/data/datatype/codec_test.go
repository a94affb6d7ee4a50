package datatype

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func TestAWideIntegerFitsOrIsAnErrorWhereverItIsCut(t *testing.T) {
	for _, value := range []int64{0, 1, -1, math.MaxInt32, math.MinInt32, math.MaxInt32 + 1, math.MinInt32 - 1, math.MaxUint32, 1 << 32, 1 << 56, math.MinInt64} {
		packed := binary.LittleEndian.AppendUint64(nil, uint64(value))
		for class, want := range map[scalarClass]bool{signed: value == int64(int32(value)), unsigned: value == int64(uint32(value))} {
			for cut := 1; cut <= 8; cut++ {
				c, memory := codec{memory: 4, packed: 8, class: class}, []byte{0xaa, 0xaa, 0xaa, 0xaa}
				fits := c.decodePart(memory, packed[:cut], 0) && c.decodePart(memory, packed[cut:], cut)
				if fits != want || fits && binary.NativeEndian.Uint32(memory) != uint32(value) {
					t.Errorf("%d of class %d cut at %d: stored %x, fits %v", value, class, cut, memory, fits)
				}
			}
		}
	}
}

func TestAGoIntThatDoesNotFitIsAnError(t *testing.T) {
	got := make([]int, 1)
	err := Copy(must(Slice(got)), must(Slice([]int64{1 << 40})))
	if wordSize == 4 && !errors.Is(err, fault.Conversion) || wordSize == 8 && (err != nil || int64(got[0]) != 1<<40) {
		t.Errorf("received %d, %v", got[0], err)
	}
}

func TestLongDoubleTravelsAsBinary128(t *testing.T) {
	for name, number := range map[string]struct{ x87, quad string }{
		"zero":      {"00000000000000000000", "00000000000000000000000000000000"},
		"one":       {"3fff8000000000000000", "3fff0000000000000000000000000000"},
		"minus pi":  {"c000c90fdaa22168c235", "c000921fb54442d1846a000000000000"},
		"infinity":  {"7fff8000000000000000", "7fff0000000000000000000000000000"},
		"NaN":       {"7fffc000000000000000", "7fff8000000000000000000000000000"},
		"subnormal": {"00000000000000000001", "00000000000000000002000000000000"},
	} {
		x87, quad := must(hex.DecodeString(number.x87)), must(hex.DecodeString(number.quad))
		slices.Reverse(x87)
		slices.Reverse(quad)
		if got := quadOfExtended(load(x87, false)); got != scalar(quad) {
			t.Errorf("%s widens to %x", name, got)
		}
		if got := extendedOfQuad(scalar(quad)); got != load(x87, false) {
			t.Errorf("%s narrows to %x", name, got)
		}
		if LongDoubleDigits != 64 {
			continue
		}
		memory := load(bytes.Repeat([]byte{0xaa}, 16), false)
		b := Buffer{unsafe.Pointer(&memory), 1, Named("MPI_LONG_DOUBLE")}
		for i := range slices.Backward(quad) {
			if err := b.Unpack(quad[i:i+1], i); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.HasPrefix(memory[:], x87) {
			t.Errorf("%s, received byte by byte, is %x", name, memory)
		}
	}
}

func TestExternal32HasTheStandardsSizes(t *testing.T) {
	for name, want := range map[string]int{
		"MPI_CHAR": 1, "MPI_WCHAR": 2, "MPI_SHORT": 2, "MPI_INT": 4, "MPI_LONG": 4, "MPI_UNSIGNED_LONG": 4,
		"MPI_LONG_LONG": 8, "MPI_AINT": 8, "MPI_C_BOOL": 1, "MPI_LOGICAL": 4, "MPI_DOUBLE_COMPLEX": 16,
		"MPI_LONG_INT": 8, "MPI_REAL16": 16,
	} {
		if got := Named(name).ExternalSize(); got != want {
			t.Errorf("%s takes %d bytes, want %d", name, got, want)
		}
	}
}

func TestALongIsNarrowedForExternal32OrRefused(t *testing.T) {
	long, packed := Named("MPI_LONG"), make([]byte, 4)
	b := Scratch(long, 1)
	if _, err := b.UnpackExternalAt([]byte{0xff, 0xff, 0xff, 0xfe}, 0); err != nil {
		t.Fatal(err)
	}
	if _, err := b.PackExternalAt(packed, 0); err != nil || int32(binary.BigEndian.Uint32(packed)) != -2 {
		t.Errorf("-2 came back as %x, %v", packed, err)
	}
	if long.Size() == 8 {
		*(*int64)(b.Base) <<= 32
		if at, err := b.PackExternalAt(packed, 0); at != 0 || !errors.Is(err, fault.Conversion) {
			t.Errorf("a long past 32 bits gave position %d, %v", at, err)
		}
	}
}
