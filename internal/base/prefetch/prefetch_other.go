//go:build !amd64

package prefetch

func lines(uintptr, int) {}

func goroutine() (record, frame, top uintptr) { return 0, 0, 0 }
