// Addresses as displacements come only from C. The race detector's pointer
// checks refuse the arithmetic that they need.
//go:build !race

package datatype

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"unsafe"
)

var first, second int32

func TestDisplacementsMayBeAddresses(t *testing.T) {
	first, second = 1, 2
	addresses := []int{int(uintptr(unsafe.Pointer(&second))), int(uintptr(unsafe.Pointer(&first)))}
	bottom := must(NewBuffer(nil, 1, must(HindexedBlock(1, addresses, Int32.Type())).Commit()))
	got := make([]int32, 2)
	if err := Copy(must(Slice(got)), bottom); err != nil || !slices.Equal(got, []int32{2, 1}) {
		t.Errorf("sent %v, %v", got, err)
	}
}

func TestScratchForDistantDisplacementsSurvivesCollection(t *testing.T) {
	scratch := Scratch(must(HindexedBlock(2, []int{math.MaxInt / 4 * 3}, Int32.Type())), 1)
	got := make([]int32, 2)
	err := Copy(scratch, must(Slice([]int32{7, 8})))
	runtime.GC()
	if err = errors.Join(err, Copy(must(Slice(got)), scratch)); err != nil || !slices.Equal(got, []int32{7, 8}) {
		t.Errorf("read back %v, %v", got, err)
	}
}
