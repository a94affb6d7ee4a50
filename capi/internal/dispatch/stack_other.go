//go:build !amd64

package dispatch

// Handlers run on the alternate stack here: see shim/signals.c.
func growStack() {}
