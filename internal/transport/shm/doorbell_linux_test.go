package shm

import (
	"testing"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

var _ transport.Doorbell = (*Transport)(nil)

type bellPair struct {
	job      *transporttest.Job
	from, to *transporttest.Host
	flow     *transporttest.Flow
}

func do(h *transporttest.Host, f func(*Transport)) {
	look(h, func(t *Transport) bool { f(t); return true })
}

func isRung(h *transporttest.Host) bool { return of(h).pool.mailbox.presence.Load() == rung }

func (b bellPair) sendUrgent() {
	b.flow.Send(8, false)
	do(b.from, func(*Transport) { b.from.Link(b.to).(transport.UrgentLink).Urge() })
}

func nudge(h *transporttest.Host, times int, insist bool) {
	for range times {
		do(h, func(t *Transport) { t.Nudge(insist) })
	}
}

func onEachWay(t *testing.T, test func(*testing.T, bellPair)) {
	for way, factory := range map[string]transporttest.Factory{"queue": adjusted(withoutRings), "ring": withDefaults} {
		t.Run(way, func(t *testing.T) {
			job := transporttest.NewJob(t, 2, factory)
			b := bellPair{job, job.Hosts[0], job.Hosts[1], job.Hosts[0].FlowTo(job.Hosts[1])}
			if b.flow.Send(1, false); way == "ring" {
				earnRing(job, b.flow, b.from, b.to)
			}
			b.flow.Check()
			for _, h := range job.Hosts {
				do(h, (*Transport).Disarm)
			}
			test(t, b)
			b.flow.Check()
		})
	}
}

func TestWhatRingsInEachState(t *testing.T) {
	deeds := []func(bellPair){ // each is more pressing than the one before
		func(b bellPair) { b.flow.Send(8, false); nudge(b.from, 3, true) },
		bellPair.sendUrgent,
		func(b bellPair) { nudge(b.from, 1, false) },
		func(b bellPair) { nudge(b.from, 1, false) },
	}
	for name, state := range map[string]struct {
		enter  func(*Transport)
		rungBy int
	}{
		"asleep":    {func(t *Transport) { t.Arm() }, 0},
		"expectant": {func(t *Transport) { t.Leave(true) }, 1},
		"away":      {func(t *Transport) { t.Leave(false) }, 3},
		"polling":   {(*Transport).Disarm, len(deeds)},
	} {
		t.Run(name, func(t *testing.T) {
			onEachWay(t, func(t *testing.T, b bellPair) {
				do(b.to, state.enter)
				for i, deed := range deeds {
					if deed(b); isRung(b.to) != (i >= state.rungBy) {
						t.Fatalf("after deed %d, rung is %t", i, isRung(b.to))
					}
				}
			})
		})
	}
}

func TestUrgentFrameThatWasReadRingsNobody(t *testing.T) {
	onEachWay(t, func(t *testing.T, b bellPair) {
		do(b.to, func(t *Transport) { t.Leave(false) })
		b.sendUrgent()
		b.to.Poll()
		if nudge(b.from, 3, true); isRung(b.to) || look(b.from, func(t *Transport) int { return len(t.awaited) }) > 0 {
			t.Error("the reader was rung, or is still awaited")
		}
	})
}

func TestPollerThatWasAskedLooksAgainAsItLeaves(t *testing.T) {
	onEachWay(t, func(t *testing.T, b bellPair) {
		b.sendUrgent()
		nudge(b.from, 1, true)
		if do(b.to, func(t *Transport) { t.Leave(false) }); !isRung(b.to) {
			t.Error("the frame was left unread")
		}
	})
}

func TestWriterThatLeftABacklogIsRungByItsReader(t *testing.T) {
	onEachWay(t, func(t *testing.T, b bellPair) {
		for range 3000 {
			b.flow.Send(8, false)
		}
		do(b.from, func(t *Transport) { t.Leave(false) })
		if isRung(b.from) {
			t.Fatal("the writer was rung with nothing to do")
		}
		for b.to.Poll() {
			continue
		}
		if nudge(b.to, 2, false); !isRung(b.from) {
			t.Error("the writer was not rung")
		}
	})
}
