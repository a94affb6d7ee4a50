//go:build !linux

package bootstrap

func parentCores() int { return 0 }
