package resource

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// manyRanks is the least number at which a process's heap needs care.
const manyRanks = 4096

// PrepareHeap readies the heap for very many ranks that have not started. Each will take some bytes of it before
// there is much to collect, and is expected to stay below a peak, its stack included. For few it does nothing.
func PrepareHeap(ranks, bytes, peak int) {
	if ranks < manyRanks {
		return
	}
	atMost := func(each int) int { return int(min(int64(ranks)*int64(each), math.MaxInt/4)) }
	chosen := debug.SetGCPercent(-1)
	useHugePages(atMost(peak))
	const usual = 100
	if chosen != usual || os.Getenv("GOGC") != "" {
		debug.SetGCPercent(chosen)
		return
	}
	collectSparingly(atMost(bytes))
}

// collectSparingly holds the first collection until the heap has so many bytes, since each reads every
// stack, and those of a start find nothing. Later ones leave less room for garbage than is usual.
func collectSparingly(first int) {
	const sparing = 50
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const leastGoal = 4 << 20 // of the runtime, at 100 per cent
	debug.SetGCPercent(max(int(100*uint64(first)/max(live[0].Value.Uint64(), leastGoal))-100, sparing))
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, sparing)
}
