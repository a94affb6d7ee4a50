// Package abitest runs C programs on the libraries with MPICH's ABI and Open MPI's. "make test" builds
// them against headers written from the facts. "make test-capi" also holds the facts to the installed peers.
package abitest
