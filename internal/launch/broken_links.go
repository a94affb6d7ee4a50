package launch

import (
	"fmt"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// brokenLinkWait is how long a process that cannot be reached has to end by
// itself, which would say more about why. Other broken links show meanwhile.
const brokenLinkWait = time.Second

// brokenLinks holds, for each process, those to which its link is broken.
type brokenLinks map[int]map[int]bool

func (s *survival) noteBrokenLink(x, y int) {
	if s.broken == nil {
		s.broken = brokenLinks{}
	}
	for _, end := range [][2]int{{x, y}, {y, x}} {
		if s.broken[end[0]] == nil {
			s.broken[end[0]] = map[int]bool{}
		}
		s.broken[end[0]][end[1]] = true
	}
}

// suspected settles a broken link by the death of one of its ends.
func (l *launcher) suspected(m control.Suspected) {
	world := l.procs.world
	if !l.lives(m.By) || !l.lives(m.Process) {
		return
	}
	l.survival.noteBrokenLink(m.By, m.Process)
	l.loop.After(brokenLinkWait, func() {
		if world == l.procs.world && !l.survival.released && l.lives(m.By) && l.lives(m.Process) {
			l.killOneEnd(m)
		}
	})
}

func (l *launcher) lives(process int) bool {
	p := l.procs.processes[process]
	return !p.dead && !p.failed && !p.exited
}

// killOneEnd kills the end that has more broken links, so that a process which has
// lost its network does not take the others with it. In a tie that is the suspect.
func (l *launcher) killOneEnd(m control.Suspected) {
	cutOff := func(process int) (count int) {
		for other := range l.survival.broken[process] {
			if l.lives(other) {
				count++
			}
		}
		return count
	}
	if count := cutOff(m.By); count > cutOff(m.Process) {
		l.processLost(m.By, failure{1, fmt.Sprintf("%s was killed because it had lost its links to %d processes: %s", l.name(m.By), count, m.Reason)})
	} else {
		l.processLost(m.Process, failure{1, fmt.Sprintf("%s was killed because %s could not reach it: %s", l.name(m.Process), l.name(m.By), m.Reason)})
	}
}
