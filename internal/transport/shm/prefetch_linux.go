//go:build !amd64

package shm

func prefetchForWrite(*byte, int) {}

func fetchCell(*Cell) {}
