//go:build !amd64 || windows

package reduce

func withX87(k kernels) kernels { return k }
