//go:build !linux

package fabrictest

// isMapped is true of all that tests can register here, which is Go's memory.
func isMapped([]byte) bool { return true }
