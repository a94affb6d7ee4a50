// Package prefetch starts to load memory that will soon be used. Among very many ranks nearly all that one of
// them touches has left the cache since its last turn, and a core can wait for a dozen lines as quickly as for one.
// Everything here is a hint: it changes nothing, and any address will do.
package prefetch

import "unsafe"

// Of loads a whole value. It does nothing for nil.
func Of[T any](p *T) {
	if p != nil {
		lines(uintptr(unsafe.Pointer(p)), int(unsafe.Sizeof(*p)))
	}
}

// Any loads the start of what an interface holds.
func Any(value any) { lines((*[2]uintptr)(unsafe.Pointer(&value))[1], 1) }

// Bytes loads the start of a buffer. The processor sees by itself that the rest follows.
func Bytes(b []byte) {
	const most = 1 << 10
	if len(b) > 0 {
		lines(uintptr(unsafe.Pointer(&b[0])), min(len(b), most))
	}
}

// A Stack says where a goroutine has parked. The stack may have moved since, and then the hint is wasted.
type Stack struct {
	goroutine uintptr
	frames    uintptr // their first cache line, and in its low bits how many there are
}

const lineSize = 64

func (s Stack) span() (first uintptr, bytes int) {
	return s.frames &^ (lineSize - 1), int(s.frames%lineSize) * lineSize
}

// Here is for a goroutine that is about to park.
func Here() Stack {
	const callees, callers = 192, 2048 // bytes of frames
	g, mark, top := goroutine()
	if g == 0 {
		return Stack{}
	}
	first := (mark - callees) &^ (lineSize - 1)
	return Stack{g, first + (min(mark+callers, top)-first+lineSize-1)/lineSize}
}

// Load fetches what the goroutine needs to resume, and to return from its calls.
func (s Stack) Load() {
	const goroutineBytes = 448
	if s.goroutine != 0 {
		lines(s.goroutine, goroutineBytes)
		lines(s.span())
	}
}
