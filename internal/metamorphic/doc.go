// Package metamorphic holds a test: a random MPI program, drawn from a seed, must
// give every rank the same results under every transport, placement and setting.
//
// The quick suite runs a few seeds. For a long run, or to repeat a failure:
//
//	go test ./internal/metamorphic -timeout 0 -args -programs 1000 -seed 1
package metamorphic
