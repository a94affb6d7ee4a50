// Package applications runs programs that others have built for MPICH or Open MPI, as
// they come, on Navette and on their own library: "make test-applications".
//
// It needs Debian 12 on x86-64, micromamba, git and a C++ compiler, but not root. The
// first run fetches about 6 GB into ~/.cache/navette-apps, or $NAVETTE_TEST_APPLICATIONS.
// Debian's packages are only unpacked there.
package applications
