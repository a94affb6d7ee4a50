// Package source looks into the running program, Go or C: the line that called MPI, and
// the types and methods that the linker has kept.
package source

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// A PC is a return address in this process. Zero is unknown.
type PC uintptr

// A Place is where a PC lies. Without debugging information, File names the
// executable or library, Line is 0, and Function has an offset.
type Place struct {
	File     string
	Line     int
	Function string
}

// String returns "file:line", or the best there is.
func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	case p.File != "":
		return fmt.Sprintf("%s in %s", p.Function, p.File)
	}
	return "an unknown place"
}

// verdicts holds recent answers of inProgram: an address, doubled, plus 1 for yes.
var verdicts [4096]atomic.Uint64

func inProgram(pc PC) bool {
	slot := &verdicts[pc%PC(len(verdicts))]
	if verdict := slot.Load(); verdict>>1 == uint64(pc) {
		return verdict&1 != 0
	}
	verdict, found := uint64(pc)<<1, locate(pc).inGo
	if found {
		verdict++
	}
	slot.Store(verdict)
	return found
}

const module = "github.com/navette-mpi/navette/"

// InLibrary reports whether a function, named as the runtime does, is Navette's own and no test.
func InLibrary(function, file string) bool {
	name, ours := strings.CutPrefix(function, module)
	if !ours || strings.HasSuffix(file, "_test.go") {
		return false
	}
	for _, program := range []string{"cmd/", "examples/", "internal/bench"} {
		if strings.HasPrefix(name, program) {
			return false
		}
	}
	return true
}

// goPlace looks through the library's functions that were inlined at pc.
func goPlace(pc PC) (place Place, found bool) {
	frames := runtime.CallersFrames([]uintptr{uintptr(pc), 0}) // it expands all but the last
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); f.Function != "" && !InLibrary(f.Function, f.File) {
			return Place{f.File, f.Line, f.Function}, true
		}
	}
	return place, false
}

type finding struct {
	Place
	inGo bool // and outside the library
}

var findings sync.Map // by PC

// Locate returns the place of the call that returns to pc. The first time, for
// C, it reads files.
func Locate(pc PC) Place { return locate(pc).Place }

func locate(pc PC) (f finding) {
	if known, ok := findings.Load(pc); ok {
		return known.(finding)
	}
	if runtime.FuncForPC(uintptr(pc)) != nil {
		f.Place, f.inGo = goPlace(pc)
	} else if pc != 0 {
		f.Place = nativePlace(pc)
	}
	findings.Store(pc, f)
	return f
}
