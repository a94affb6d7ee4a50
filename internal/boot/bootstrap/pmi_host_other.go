//go:build !linux

package bootstrap

func processorsOf(int) []int { return nil }
