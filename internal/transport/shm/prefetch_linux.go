//go:build !amd64

package shm

func claimLines(*byte, int) {}

func fetchCell(*cell) {}
