//go:build !linux

package colltest

var transports = []string{"", "tcp"}
