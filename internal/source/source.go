// Package source finds the line of the program, Go or C, that called MPI.
package source

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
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

// Caller returns the innermost call on this goroutine's stack that is not Navette's own.
func Caller() PC {
	var stack [16]uintptr
	for _, pc := range stack[:runtime.Callers(2, stack[:])] {
		if inProgram(PC(pc)) {
			return PC(pc)
		}
	}
	return 0
}

var programPCs sync.Map // PC to bool

func inProgram(pc PC) bool {
	known, ok := programPCs.Load(pc)
	if !ok {
		_, known = goPlace(pc)
		programPCs.Store(pc, known)
	}
	return known.(bool)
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

var places sync.Map // PC to Place

// Locate returns the place of the call that returns to pc. The first time, for
// C, it reads files.
func Locate(pc PC) Place {
	if known, ok := places.Load(pc); ok {
		return known.(Place)
	}
	place, found := goPlace(pc)
	if !found && pc != 0 {
		place = nativePlace(uint64(pc) - 1)
	}
	places.Store(pc, place)
	return place
}
