// Package ofitest tests the Go API on libfabric, by that transport's counters.
package ofitest
