// Package coll holds the tests of collectives. They go through the Go API,
// on jobs of any placement, and compare results with sequential models.
package coll
