// Package cxx makes package native name C++ functions as their source does. The C library
// and the command import it; Go programs are spared the dependency.
package cxx

import (
	"github.com/ianlancetaylor/demangle"

	"github.com/navette-mpi/navette/internal/base/source/native"
)

func init() {
	native.Readable = func(symbol string) string {
		return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
	}
}
