package tcp

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// BenchmarkHeldFrames measures how late a burst arrives when its sender goes
// into a busy loop. The end of the longer one is left to the timer.
func BenchmarkHeldFrames(b *testing.B) {
	for _, frames := range []int{3, 2 * promptFrames} {
		b.Run(strconv.Itoa(frames), func(b *testing.B) { benchmarkBurst(b, frames) })
	}
}

func benchmarkBurst(b *testing.B, frames int) {
	job := transporttest.NewJob(b, 2, factory(b, false, nil))
	sender, receiver := job.Hosts[0], job.Hosts[1]
	arrived := 0
	receiver.OnFrame = func(placement.Process, *transporttest.Frame) { arrived++ }
	sender.Send(receiver, []byte{1}, nil, false)
	job.Until("the link is up", func() bool { return arrived == 1 })

	var delays []time.Duration
	for b.Loop() {
		start, want := time.Now(), arrived+frames
		for range frames {
			sender.Send(receiver, []byte{1}, make([]byte, 8), true)
		}
		for arrived < want { // it keeps the sender's thread busy, and never polls the sender
			receiver.Poll()
		}
		delays = append(delays, time.Since(start))
		for time.Since(start) < 2*time.Millisecond {
		}
		sender.Poll()
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1e3, "p99-ms")
}
