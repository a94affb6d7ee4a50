package datatype

import (
	"bytes"
	"slices"
	"testing"
	"unsafe"
)

// shiftedDevice has the bytes of a buffer elsewhere than at its addresses.
type shiftedDevice struct {
	Device
	first  uintptr
	memory []byte
	rows   int
}

func (d *shiftedDevice) Move(b DeviceBuffer, packed []byte, offset int, store bool) bool {
	b.Rows(offset, offset+len(packed), func(r Rows) {
		d.rows++
		for i := range r.Count {
			row := r.Row(i)
			from, to := d.memory[row.Address-d.first:][:row.Width], packed[row.Position-offset:][:row.Width]
			if store {
				from, to = to, from
			}
			copy(to, from)
		}
	})
	return true
}

// onTestDevice moves a buffer within memory to a device. The predefined types are shared, so each test has a duplicate.
func onTestDevice(b Buffer, memory []byte) (Buffer, *shiftedDevice) {
	d := &shiftedDevice{first: uintptr(unsafe.Pointer(&memory[0])), memory: slices.Clone(memory)}
	b.Type = must(Dup(b.Type)).On(d)
	return b, d
}

func TestADeviceBufferPacksAndUnpacksAsOnTheHost(t *testing.T) {
	forRandomTypes(t, 1500, func(s sample) {
		host, memory, _ := s.place()
		twin, d := onTestDevice(host, memory)
		if _, ok := twin.Bytes(); ok && twin.Count > 0 {
			t.Fatal("the host may touch a device's memory")
		}
		want, got := make([]byte, host.Size()), make([]byte, host.Size())
		host.Pack(want, 0)
		for _, piece := range s.pieces(len(got)) {
			twin.Pack(got[piece.low:piece.high], piece.low)
		}
		if !bytes.Equal(got, want) {
			t.Fatal("the packed bytes differ")
		}
		if s.all.overlapsItself() {
			return
		}
		other, _, _ := s.place()
		other.Pack(want, 0)
		for _, piece := range s.pieces(len(want)) {
			_ = twin.Unpack(want[piece.low:piece.high], piece.low) // the comparison shows a failure
		}
		if _ = host.Unpack(want, 0); !bytes.Equal(d.memory, memory) {
			t.Fatal("the unpacked bytes differ")
		}
	})
}

func TestAnArrayOfStructsTakesOneCommandForEachField(t *testing.T) {
	record := must(Struct([]int{1, 2}, []int{0, 8}, []*Type{Int32.Type(), Float64.Type()}))
	memory := make([]byte, 1000*record.Extent())
	twin, d := onTestDevice(Buffer{unsafe.Pointer(&memory[0]), 1000, record}, memory)
	if twin.Pack(make([]byte, twin.Size()), 0); d.rows != 2 {
		t.Errorf("it took %d", d.rows)
	}
}
