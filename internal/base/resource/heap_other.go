//go:build !linux

package resource

func useHugePages(int) {}
