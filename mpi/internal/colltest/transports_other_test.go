//go:build !linux

package colltest

var transports = []string{"auto", "tcp"}
