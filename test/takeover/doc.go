// Package takeover tests that programs built for another MPI library load Navette's.
//
// The other libraries are stand-ins that know only a job of one rank, so no peer
// need be installed. Package applications runs real programs.
package takeover
