package model

import (
	"fmt"
	"runtime/metrics"
	"time"
)

// The watchdog speaks of the hangs that a simulation cannot prove: ranks that
// only poll, a wait that a context may yet end, and a rank that is blocked on
// something other than MPI, which keeps all others from running.
type watchdog struct {
	turns uint64
	polls uint64 // failed tests
	steps uint64 // frames, charges and ends of ranks
}

var watchInterval = 10 * time.Second

func (s *Simulation) watch(warn func(string)) (stop func()) {
	done, ticker := make(chan struct{}), time.NewTicker(watchInterval)
	go func() {
		var before watchdog
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			s.host.Lock()
			now, running, idle := s.watchdog, s.running, s.idle
			s.host.Unlock()
			if symptom := diagnose(before, now, running, idle); symptom != "" {
				warn(fmt.Sprintf("the modelled job has not advanced for %v: %s", watchInterval, symptom))
				return
			}
			before = now
		}
	}()
	return func() {
		ticker.Stop()
		close(done)
	}
}

func diagnose(before, now watchdog, running *rank, idle bool) string {
	switch {
	case now.steps != before.steps:
	case idle:
		return "all ranks wait, and only a context can end that"
	case now.polls > before.polls+1000:
		return "ranks only call Test or Iprobe, and no message moves"
	case now == before && running != nil && busyGoroutines() <= 1:
		return fmt.Sprintf("rank %d is blocked outside MPI, and no other rank runs until it calls MPI again", running.number)
	}
	return ""
}

// busyGoroutines counts those that run or could, the caller included.
func busyGoroutines() uint64 {
	samples := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
