//go:build !linux

package datatype

// Only C programs have such data, and they run on Linux.
func (b Buffer) scatteredScratch(int) (_ Buffer, ok bool) { return b, false }
