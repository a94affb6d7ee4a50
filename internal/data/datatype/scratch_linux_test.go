//go:build !race

package datatype

import (
	"errors"
	"runtime"
	"slices"
	"testing"
)

// The heap of a program that is not position-independent begins anywhere in the first gigabyte.
func TestScratchForAFewBytesIsSmallAtAnyDisplacement(t *testing.T) {
	for far := 1 << 20; far <= 1<<30; far *= 2 {
		for _, displacements := range [][]int{{far, far + 4}, {0, far}} {
			var before, after runtime.MemStats
			kind, got := must(HindexedBlock(1, displacements, Int32.Type())), make([]int32, 2)
			runtime.ReadMemStats(&before)
			scratch := Scratch(kind, 1)
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 512<<10 {
				t.Errorf("8 bytes at %v took %d", displacements, taken)
			}
			err := errors.Join(Copy(scratch, must(Slice([]int32{7, 8}))), Copy(must(Slice(got)), scratch))
			if err != nil || !slices.Equal(got, []int32{7, 8}) {
				t.Errorf("at %v: read back %v, %v", displacements, got, err)
			}
			scratch.FreeScratch()
		}
	}
}
