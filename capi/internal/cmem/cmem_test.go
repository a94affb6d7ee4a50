//go:build amd64 || arm64

package cmem

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// memory stands for C's, since a global does not move.
var memory struct {
	narrow [3]int32
	wide   [3]int64
	text   [8]byte
}

func TestIntegersOfEitherWidth(t *testing.T) {
	for _, c := range []struct {
		array Integers
		want  []int
	}{
		{Integers{At: AddressOf(&memory.narrow)}, []int{-1, abi.MPI_UNDEFINED, 0}},
		{Integers{At: AddressOf(&memory.wide), wide: true}, []int{-1, math.MaxInt, 0}},
	} {
		err := c.array.WriteAtMost(2, []int{-1, math.MaxInt, 7})
		if got, _ := c.array.Read(3); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("read %v after %v, want %v", got, err, c.want)
		}
	}
}

func TestFakeAddressesAreNeverFollowed(t *testing.T) {
	for _, a := range []Address{0, abi.MPI_IN_PLACE, firstAddress - 1} {
		_, arrayErr := a.Array[int32](1, "ranks")
		_, stringErr := a.ReadString("name")
		if a.Set(1) || a.Load[int]() != 0 || !errors.Is(arrayErr, fault.Arg) || !errors.Is(stringErr, fault.Arg) {
			t.Errorf("%#x: %v, %v", a, arrayErr, stringErr)
		}
		if _, err := a.Array[int32](0, "ranks"); err != nil {
			t.Errorf("an empty array at %#x: %v", a, err)
		}
	}
}

func TestAStringIsCutToItsRoom(t *testing.T) {
	for room, want := range map[int32]string{0: "########", 1: "\x00#######", 4: "wor\x00####", 8: "world\x00##"} {
		copy(memory.text[:], "########")
		length := room
		if err := AddressOf(&memory.text).OfferString("world", &length, "value"); err != nil || string(memory.text[:]) != want || length != 6 {
			t.Errorf("in %d bytes: %q, length %d, %v", room, memory.text, length, err)
		}
	}
}
