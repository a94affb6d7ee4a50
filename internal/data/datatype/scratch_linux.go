package datatype

import (
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Scratch for sparse data maps only the pages that hold some, all shifted alike
// to where they are free. Its pointers are to no memory of Go's.

type scattered struct{ unmap func() }

func (s *scattered) free() { s.unmap() }

// scatteredScratch tries shifts downward, since the stack lies at the top; small ones upward,
// since a program may lie at the bottom and its stack close to the top; and large ones, for
// displacements that are no addresses.
func (b Buffer) scatteredScratch(mostBytes int) (_ Buffer, ok bool) {
	const tries, small, large = 1 << 8, 1 << 13, 1 << (bits.UintSize/2 + 4)
	clusters := b.clusters()
	for _, c := range clusters {
		if mostBytes -= c.length(); mostBytes < 0 {
			return b, false
		}
	}
	for _, step := range []int{-large, small, large} {
		for try := 1; try <= tries; try++ {
			shift := try * step
			if step == small {
				shift *= try * try // so as to get clear of a large array
			}
			if mapClusters(clusters, shift) {
				memory := &scattered{sync.OnceFunc(func() { unmapClusters(clusters, shift) })}
				runtime.AddCleanup(memory, func(unmap func()) { unmap() }, memory.unmap)
				b.Base = unsafe.Add(nil, shift)
				b.Type, _ = Dup(b.Type) // cannot overflow, as the type did not
				b.Type.scratch = memory
				return b, true
			}
		}
	}
	return b, false
}

// clusters returns whole pages that cover b's data, with one stretch for all that lies close together.
func (b Buffer) clusters() (clusters []interval) {
	const regionBits = 18
	page, byRegion := unix.Getpagesize(), map[int]interval{}
	for offset, length := range b.Runs() {
		pages := interval{offset &^ (page - 1), (offset + length + page - 1) &^ (page - 1)}
		if known, ok := byRegion[offset>>regionBits]; ok {
			pages = pages.hull(known)
		}
		byRegion[offset>>regionBits] = pages
	}
	for _, region := range slices.Sorted(maps.Keys(byRegion)) {
		if pages, last := byRegion[region], len(clusters)-1; last >= 0 && pages.low <= clusters[last].high {
			clusters[last] = clusters[last].hull(pages)
		} else {
			clusters = append(clusters, pages)
		}
	}
	return clusters
}

// mapClusters maps all or none.
func mapClusters(clusters []interval, shift int) bool {
	for i, c := range clusters {
		if c.low+shift < firstAddress || !mapAt(unsafe.Add(nil, c.low+shift), uintptr(c.length())) {
			unmapClusters(clusters[:i], shift)
			return false
		}
	}
	return true
}

func mapAt(address unsafe.Pointer, length uintptr) bool {
	got, err := unix.MmapPtr(-1, 0, address, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err == nil && got != address {
		_ = unix.MunmapPtr(got, length) // it has just been mapped
	}
	return err == nil && got == address
}

func unmapClusters(clusters []interval, shift int) {
	for _, c := range clusters {
		_ = unix.MunmapPtr(unsafe.Add(nil, c.low+shift), uintptr(c.length())) // likewise
	}
}
