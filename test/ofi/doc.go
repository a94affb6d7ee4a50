// Package ofi tests the Go API on libfabric, by that transport's counters.
package ofi
