package mpiio

import "encoding/binary"

// lustreStripe returns the size of a file's stripes, or 0, given its attribute lustre.lov:
// a lov_user_md of lustre_user.h, or a lov_comp_md_v1. Of the components of the
// latter it takes the one with the largest, which the others' usually divide.
func lustreStripe(layout []byte) int {
	const (
		composite                 = 0x0bd60bd0
		countAt, entriesAt        = 14, 32
		entrySize, offsetInsideAt = 48, 24
	)
	if len(layout) < entriesAt || binary.NativeEndian.Uint32(layout) != composite {
		return plainStripe(layout)
	}
	largest, entries := 0, layout[entriesAt:]
	for range min(int(binary.NativeEndian.Uint16(layout[countAt:])), len(entries)/entrySize) {
		if at := binary.NativeEndian.Uint32(entries[offsetInsideAt:]); uint64(at) < uint64(len(layout)) {
			largest = max(largest, plainStripe(layout[at:]))
		}
		entries = entries[entrySize:]
	}
	return largest
}

func plainStripe(layout []byte) int {
	const version1, version3, sizeAt = 0x0bd10bd0, 0x0bd30bd0, 24
	if len(layout) < sizeAt+4 {
		return 0
	}
	if magic := binary.NativeEndian.Uint32(layout); magic != version1 && magic != version3 {
		return 0
	}
	return int(min(binary.NativeEndian.Uint32(layout[sizeAt:]), maxWindow))
}
