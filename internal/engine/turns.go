package engine

import (
	"runtime"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/prefetch"
)

// turns has the ranks of a job in one process run one at a time, for as long as they do little but communicate.
// Several threads would only pass the lock and its data back and forth. The latest to be woken goes first, while it
// is in the cache; Go's scheduler would take a tree breadth first.
//
// A timer sees when turns are long, as the ranks compute or block outside MPI, and opens the line for a while:
// then each rank that resumes lets another go, which keeps a few runnable for every thread.
type turns struct {
	enabled  bool // for very many ranks
	open     bool
	holder   *Rank // the last to be let go, until its turn ends
	line     waiterList
	runnable int // let go, and not yet resumed
	width    int // how many may be, while the line is open

	taken   uint // turns so far
	checked uint // and at the last check
	slow    int  // a score, which quick intervals wear down

	timer    clock.Timer
	timerSet bool
}

const (
	manyRanks         = 4096
	turnCheckInterval = 2 * time.Millisecond
	longTurn          = 20 * time.Microsecond // gains from other threads
	slowCheckScore    = 2
	scoreToOpen       = 3 * slowCheckScore // less may be a page fault
	highestScore      = 6 * slowCheckScore // each slow check doubles how long the line stays open
	widthPerThread    = 4
	oldestEvery       = 1024 // turns, so that nobody starves
)

func newTurns(config Config, ranks int) turns {
	return turns{
		enabled: ranks >= manyRanks && config.Model == nil && len(config.Transports)+len(config.FurtherVCIs) == 0,
		width:   widthPerThread * runtime.GOMAXPROCS(0),
	}
}

// resume lets a sleeper that is in no list go on, at once or in its turn.
func (p *Process) resume(w *waiter) {
	switch t := &p.turns; {
	case t.open && t.runnable < t.width, !t.open && t.holder == nil, w.rank == nil:
		t.give(w)
	default:
		t.line.add(w)
		p.checkTurnsAfter(turnCheckInterval)
	}
}

func (t *turns) give(w *waiter) {
	t.holder = w.rank
	t.taken++
	t.runnable++
	w.signal.Wake()
}

// begin is for a sleeper that has resumed.
func (t *turns) begin() {
	if t.enabled {
		t.runnable--
		t.fill()
	}
}

func (t *turns) fill() {
	for t.open && t.runnable < t.width && t.line.first != nil {
		t.next()
	}
}

// end is for a rank that is about to sleep, or has finished.
func (t *turns) end(r *Rank) {
	if r != nil && t.holder == r {
		if t.holder = nil; !t.open {
			t.next()
		}
	}
}

func (t *turns) next() {
	w := t.line.last
	if t.taken%oldestEvery == 0 {
		w = t.line.first
	}
	if t.holder = nil; w == nil {
		return
	}
	w.unlist()
	w.stack.Load()
	t.give(w)
	if w = t.line.last; w != nil {
		w.stack.Load()
		prefetch.Any(w.signal)
		prefetch.Of(w.rank)
	}
}

func (p *Process) checkTurnsAfter(d time.Duration) {
	t := &p.turns
	if t.timerSet {
		return
	}
	if t.timerSet, t.checked = true, t.taken; t.timer == nil {
		t.timer = p.config.Clock.AfterFunc(d, func() { p.Exclusively(p.checkTurns) })
	} else {
		t.timer.Reset(d)
	}
}

// checkTurns comes again for as long as anybody is in line.
func (p *Process) checkTurns() {
	t := &p.turns
	t.timerSet = false
	switch {
	case t.open:
		t.open = false
		t.next()
	case t.taken-t.checked >= uint(turnCheckInterval/longTurn):
		t.slow = max(t.slow-1, 0)
	case t.slow+slowCheckScore < scoreToOpen:
		t.slow += slowCheckScore
		t.next()
	default:
		t.slow, t.open = min(t.slow+slowCheckScore, highestScore), true
		t.fill()
		p.checkTurnsAfter(turnCheckInterval << (t.slow / slowCheckScore))
	}
	if t.line.first != nil {
		p.checkTurnsAfter(turnCheckInterval)
	}
}
