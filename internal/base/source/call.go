package source

import (
	"runtime"
	"strings"
	"sync"
)

// A Call is the program's call that a goroutine is in. It is zero on the
// library's own goroutines.
type Call struct {
	Name string // as the program wrote it: "Recv", or "MPI_Recv"
	PC   PC
}

// Place returns the call's file and line, or "" if there is no telling.
func (c Call) Place() string {
	if place := Locate(c.PC); place.File != "" {
		return place.String()
	}
	return ""
}

// Foreign returns the call of the C thread that it runs on. The C library sets it, once.
var Foreign func() Call

// ForeignStack returns the return addresses of that thread's stack. The C library sets it too.
var ForeignStack = func() []PC { return nil }

type stack [32]uintptr

var calls = struct {
	sync.Mutex
	byStack map[stack]*Call // nil for a stack that C has entered
}{byStack: map[stack]*Call{}}

// CurrentCall returns the calling goroutine's call. It takes about a microsecond.
func CurrentCall() *Call {
	var s stack
	depth := runtime.Callers(2, s[:])
	calls.Lock()
	call, known := calls.byStack[s]
	if !known {
		call = callOn(s, depth)
		calls.byStack[s] = call
	}
	calls.Unlock()
	if call == nil {
		return new(Foreign())
	}
	return call
}

func callOn(s stack, depth int) *Call {
	outermost := ""
	for _, pc := range s[:depth] {
		frames := runtime.CallersFrames([]uintptr{pc, 0})
		for more := true; more; {
			var f runtime.Frame
			switch f, more = frames.Next(); {
			case f.Function == "" || strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "sync."):
			case Foreign != nil && f.Function == module+"capi/internal/dispatch.Dispatch":
				return nil
			case InLibrary(f.Function, f.File):
				outermost = f.Function
			default:
				return &Call{plainName(outermost), PC(pc)}
			}
		}
	}
	if strings.HasPrefix(outermost, module+"mpi") { // as after "go world.Barrier()"
		return &Call{Name: plainName(outermost)}
	}
	return new(Call)
}

// plainName turns "path/mpi.(*Comm).Recv[...]" into "Recv".
func plainName(function string) string {
	function = strings.ReplaceAll(function, "[...]", "")
	return function[strings.LastIndexByte(function, '.')+1:]
}
