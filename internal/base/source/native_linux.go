//go:build cgo

package source

import (
	"os"

	"github.com/navette-mpi/navette/internal/base/source/native"
)

// ownMappings reads them anew each time, since programs load libraries late.
func ownMappings() native.Mappings {
	maps, _ := os.ReadFile("/proc/self/maps") // without it, places are unknown
	return native.Mappings(maps)
}

func nativePlace(pc PC) Place { return Place(ownMappings().Frames(uint64(pc))[0]) }

// DescribeStack returns a line for each frame of a C program's stack, the innermost first.
func DescribeStack(returns []PC) []string {
	addresses := make([]uint64, len(returns))
	for i, pc := range returns {
		addresses[i] = uint64(pc)
	}
	return ownMappings().Describe(addresses)
}
