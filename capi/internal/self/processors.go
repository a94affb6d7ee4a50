package self

import (
	"runtime"
	"sync"
)

// A thread keeps its processor of the Go runtime when it returns to C, until the
// runtime's monitor takes it back, and that is asleep. So there is one for each thread
// that calls, and some to spare: for the progress thread, and for a blocking system call.
const spareProcessors = 2

var providing sync.Mutex

// AddCaller follows a thread's first call, which makes so many callers.
func AddCaller(callers int) {
	if callers > 1 { // the first waits for the job, which reads the share of cores from GOMAXPROCS
		provideProcessors(callers)
	}
}

func provideProcessors(callers int) {
	providing.Lock()
	defer providing.Unlock()
	if runtime.GOMAXPROCS(0) < callers+spareProcessors {
		runtime.GOMAXPROCS(callers + callers/4 + spareProcessors) // a change stops the world
	}
}
