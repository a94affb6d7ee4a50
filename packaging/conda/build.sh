#!/usr/bin/env bash
set -euo pipefail

export CGO_ENABLED=1 CGO_CFLAGS="-O2 -g -isystem $PREFIX/include" GOFLAGS="-buildvcs=false -modcacherw"
unset GOROOT

# This variable, the compiler's specs and conda's LDFLAGS would each give the libraries a run path.
unset LD_RUN_PATH
rm -f "$("$CC" -print-file-name=specs)"

# Conda's BUILD is a platform. mpifort builds the modules later, for the user's compiler.
make -s -j "$CPU_COUNT" install install-licenses BUILD=build PREFIX="$PREFIX/libexec/navette" OFI=ofi LDFLAGS=-Wl,-z,relro FC=

mkdir -p "$PREFIX/bin"
ln -s ../libexec/navette/bin/navette "$PREFIX/bin"
