package monitor

import (
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/source"
)

// A function given to time.AfterFunc has no goroutine until it is due, and Go has no
// call that lists timers. So this file reads the runtime's own heap of them. It writes
// nothing, finds the fields by name, and assumes a timer where a release of Go lacks one.

// The Go project keeps these for outside callers: go.dev/issue/67401.
//
//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// A timerLayout holds offsets.
type timerLayout struct {
	timer                  uintptr // in a time.Timer
	when, run, arg, timers uintptr // in the runtime's timer
	heap                   uintptr // in a processor's timers
	entry, entrySize       uintptr // of the timer in the heap's elements
}

var layoutOfTimers = sync.OnceValues(func() (l timerLayout, known bool) {
	outer := source.TypesNamed("runtime.timeTimer")
	if known = len(outer) == 1; !known {
		return l, false
	}
	field := func(in reflect.Type, name string, kind reflect.Kind, offset *uintptr) reflect.Type {
		if known = known && in.Kind() == reflect.Struct; !known {
			return nil
		}
		f, found := in.FieldByName(name)
		known = found && len(f.Index) == 1 && f.Type.Kind() == kind
		if *offset = f.Offset; known && (kind == reflect.Pointer || kind == reflect.Slice) {
			return f.Type.Elem()
		}
		return f.Type
	}
	timer := field(outer[0], "timer", reflect.Struct, &l.timer)
	field(timer, "when", reflect.Int64, &l.when)
	field(timer, "f", reflect.Func, &l.run)
	field(timer, "arg", reflect.Interface, &l.arg)
	entry := field(field(timer, "ts", reflect.Pointer, &l.timers), "heap", reflect.Slice, &l.heap)
	if field(entry, "timer", reflect.Pointer, &l.entry) != timer || !known {
		return l, false
	}
	l.entrySize = entry.Size()
	return l, true
})

// The race detector does not know that stopping the world orders these reads.
//
//go:norace
func read[T any](base unsafe.Pointer, offset uintptr) T { return *(*T)(unsafe.Add(base, offset)) }

// entryOf returns where a function's code begins, or 0.
func entryOf(function func()) uintptr {
	if function == nil {
		return 0
	}
	return read[uintptr](*(*unsafe.Pointer)(unsafe.Pointer(&function)), 0)
}

var readingTimers sync.Mutex

// timerFunctions returns what time.AfterFunc has yet to call. It stops the world twice.
func timerFunctions() (functions []func(), known bool) {
	l, known := layoutOfTimers()
	if !known {
		return nil, false
	}
	readingTimers.Lock()
	defer readingTimers.Unlock()
	// With one processor there is one heap, and nothing changes it while this goroutine is pinned.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	probe := time.AfterFunc(time.Hour, func() {})
	defer probe.Stop()
	own := unsafe.Add(unsafe.Pointer(probe), l.timer)
	runtime.Gosched() // for functions that have just become due

	procPin()
	defer procUnpin()
	timers := read[unsafe.Pointer](own, l.timers)
	if timers == nil || runtime.GOMAXPROCS(0) != 1 {
		return nil, false
	}
	heap := read[[]byte](timers, l.heap) // but for the size of its elements
	known = false
	for i := range uintptr(len(heap)) {
		t := read[unsafe.Pointer](unsafe.Pointer(&heap[0]), i*l.entrySize+l.entry)
		if t == own {
			known = true
		} else if read[int64](t, l.when) != 0 && read[uintptr](t, l.run) == read[uintptr](own, l.run) {
			function, _ := read[any](t, l.arg).(func())
			functions = append(functions, function)
		}
	}
	return functions, known
}

// timerPending reports whether a timer may yet run the program's code. That of a context
// counts, because of context.AfterFunc.
func timerPending() bool {
	functions, known := timerFunctions()
	for _, function := range functions {
		f := runtime.FuncForPC(entryOf(function))
		if f == nil {
			return true
		}
		if file, _ := f.FileLine(f.Entry()); !isInternal(f.Name(), file) && !strings.HasPrefix(f.Name(), "testing.") {
			return true
		}
	}
	return !known
}

func isInternal(function, file string) bool {
	return source.InLibrary(function, file) && strings.HasPrefix(function, module+"internal/")
}
