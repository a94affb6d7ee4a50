//go:build unix && !linux

package pmi

func takeFromWrapper(int, int) (int, error) { return 0, errDescriptorGone }
