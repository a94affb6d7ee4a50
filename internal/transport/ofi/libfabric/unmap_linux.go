//go:build ofi && cgo

package libfabric

// #include "unmap.h"
import "C"

import (
	"sync"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

var watching = sync.OnceValue(func() bool { return bool(C.unmap_start()) })

type watcher struct {
	used    bool
	cursor  C.uint64_t
	changed C.unmap_span
}

// NewWatcher returns a watcher. Where the system forbids userfaultfd, it watches nothing.
func NewWatcher() fabric.Watcher { return new(watcher) }

func (w *watcher) Watch(s fabric.Span) bool {
	w.used = watching()
	return w.used && bool(C.unmap_watch(C.uintptr_t(s.Start), C.uintptr_t(s.End)))
}

func (w *watcher) Forget(s fabric.Span) { C.unmap_forget(C.uintptr_t(s.Start), C.uintptr_t(s.End)) }

func (w *watcher) Changes(spans []fabric.Span) []fabric.Span {
	if !w.used {
		return spans
	}
	if C.unmap_changing() {
		spans = append(spans, fabric.Span{End: ^uintptr(0)})
	}
	for C.unmap_next(&w.cursor, &w.changed) {
		spans = append(spans, fabric.Span{Start: uintptr(w.changed.start), End: uintptr(w.changed.end)})
	}
	return spans
}
