//go:build ofi && cgo

package libfabric

import (
	"runtime"
	"time"
)

// A turn keeps a poller from being preempted inside C. The runtime does that to a
// goroutine that has run for 10 ms, takes its processor, and then has its monitor
// thread wake some sixty times in quick succession, on cores that ranks are
// spinning on. A yield in time costs one wake-up.
type turn struct {
	calls uint
	began time.Time
}

const (
	longestTurn  = 6 * time.Millisecond
	callsPerLook = 8
)

func (t *turn) yieldIfLong() {
	if t.calls++; t.calls%callsPerLook == 0 && time.Since(t.began) > longestTurn {
		runtime.Gosched()
		t.began = time.Now()
	}
}
