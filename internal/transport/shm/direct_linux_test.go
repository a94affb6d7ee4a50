package shm

import (
	"testing"

	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// pairWithRing returns a flow whose writer has entered a ring.
func pairWithRing(t *testing.T) (job *transporttest.Job, flow *transporttest.Flow) {
	job = transporttest.NewJob(t, 2, withDefaults)
	flow = job.Hosts[0].FlowTo(job.Hosts[1])
	earnRing(job, flow, job.Hosts[0], job.Hosts[1])
	return job, flow
}

func TestLargeBodyIsCopiedOnceAndWithoutTheLock(t *testing.T) {
	for _, c := range []struct{ size, direct, staged int }{
		{directThreshold - 1, 0, directThreshold - 1},
		{directThreshold, directThreshold, 0},
		{5*directBlock + 1, 5*directBlock + 1, 0},
	} {
		job, flow := pairWithRing(t)
		from, to, direct := job.Hosts[0], job.Hosts[1], 0
		for _, h := range job.Hosts {
			h.OnUnlocked = func() { direct += look(h, func(t *Transport) int { return t.crossing.far.Len }) }
		}
		ringBytes := func(t *Transport) int { return int(t.peer(to.Self).writer.DataWritten) }
		before := look(from, ringBytes)
		flow.Stream(c.size, transporttest.Contiguous)
		flow.Check()
		if inRing := look(from, ringBytes) - before; direct != c.direct || to.Staged != c.staged || inRing < c.staged || inRing > c.staged+2*lineSize {
			t.Errorf("of %d bytes, %d are copied directly, %d into the ring and %d out of it", c.size, direct, inRing, to.Staged)
		}
	}
}

func TestOtherFramesMoveDuringALargeCopy(t *testing.T) {
	for _, landing := range []transporttest.Layout{transporttest.Contiguous, transporttest.Scattered} {
		job := transporttest.NewJob(t, 3, adjusted(func(t *Transport) { t.oversubscribed = true })) // so that a reader pulls what is scattered
		from, to, third := job.Hosts[0], job.Hosts[1], job.Hosts[2]
		flow := from.FlowTo(to)
		earnRing(job, flow, from, to)
		to.Landing = landing
		other, copies := third.FlowTo(to), 0
		to.OnUnlocked = func() {
			if copies++; copies < 20 {
				flow.Stream(directThreshold, transporttest.Contiguous) // which moves the queues of streams
			}
			other.Send(100, false)
			job.Spin("the other frame arrives", other.Done, to, third)
		}
		flow.Stream(3*directBlock, transporttest.Contiguous)
		job.Spin("all is copied", flow.Done, to, from)
		flow.Check()
		if other.Check(); copies < 2 {
			t.Errorf("the reader made %d copies", copies)
		}
	}
}

func TestStreamOutlastsACopyThatIsUnderway(t *testing.T) {
	job, flow := pairWithRing(t)
	from, to := job.Hosts[0], job.Hosts[1]
	to.OnUnlocked = func() {
		from.Close()
		if look(to, func(t *Transport) bool { return t.probe(t.peer(from.Self)) }) {
			t.Error("the writer's end is not noticed")
		}
		to.Poll()
		if frames := to.From(from).Frames; frames[len(frames)-1].Ended {
			t.Error("a sink was given back while it was being written")
		}
	}
	flow.Stream(3*directBlock, transporttest.Contiguous)
	job.Spin("the end is reported", func() bool { return to.From(from).Cause != nil }, to)
	if frames := to.From(from).Frames; frames[len(frames)-1].Err == nil {
		t.Error("half a body has landed")
	}
}

func TestEndOfACopyWakesWhoeverHasArmedMeanwhile(t *testing.T) {
	job, flow := pairWithRing(t)
	to, stalled := job.Hosts[1], false
	to.OnUnlocked = func() {
		job.ForgetWakes()
		stalled = look(to, (*Transport).Arm)
	}
	flow.Stream(directThreshold, transporttest.Contiguous)
	job.Spin("the last block is copied", func() bool { return stalled }, to)
	job.AwaitWake()
	to.OnUnlocked = nil
	flow.Check()
}
