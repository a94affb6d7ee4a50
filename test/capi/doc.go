// Package capi tests the installed C interface with C programs, on Navette
// and on MPICH's ABI library. Run it with "make test-capi".
package capi
