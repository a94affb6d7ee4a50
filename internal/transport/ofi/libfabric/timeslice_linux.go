//go:build ofi && cgo

package libfabric

import (
	"runtime"
	"time"
)

// A timeSlice keeps a poller from being preempted inside C. The runtime does that to a
// goroutine that has run for 10 ms, takes its processor, and then has its monitor
// thread wake some sixty times in quick succession, on cores that ranks are
// spinning on. A yield in time costs one wake-up.
type timeSlice struct {
	calls uint
	began time.Time
}

const (
	longestSlice = 6 * time.Millisecond
	callsPerLook = 8
)

func (t *timeSlice) yieldIfLong() {
	if t.calls++; t.calls%callsPerLook == 0 && time.Since(t.began) > longestSlice {
		runtime.Gosched()
		t.began = time.Now()
	}
}
