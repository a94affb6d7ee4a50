//go:build !linux

package coll

var transports = []string{"", "tcp"}
