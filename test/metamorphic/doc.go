// Package metamorphic holds a test: a random MPI program, drawn from a seed, must
// give every rank the same results under every transport, placement and setting,
// and when its connections are cut. Others see that memory, descriptors and
// goroutines stay flat, over a million operations and 200 jobs with NAVETTE_TEST_LARGE.
//
// The quick suite runs a few seeds. For a long run, or to repeat a failure:
//
//	go test ./test/metamorphic -timeout 0 -args -programs 1000 -seed 1
package metamorphic
