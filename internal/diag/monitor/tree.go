package monitor

import (
	"bytes"
	"encoding/gob"
	"math"
	"os"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// A question is put to a process, about itself and all below it.
type question uint8

const (
	askQuiescence question = iota + 1 // is the job quiescent?
	askDeadlock                       // of a quiescent job: who waits for what, and who else could act?
	askStatus                         // who waits for what? It alone does not wait for a stopped process.
	releaseSends                      // is an order: buffer the sends that the check holds
)

const (
	// ackTimeout is how long a process may take to show that it has a question.
	ackTimeout = 3 * time.Second
	// answerTimeout bounds the wait for one that stops afterwards.
	answerTimeout = time.Minute
	// deathPoll is how often an asker looks whether the process has died.
	deathPoll = 100 * time.Millisecond
	// inquiryTimeout is how long waiters may all fail to answer before the rest are taken to have moved on.
	inquiryTimeout = 500 * time.Millisecond
)

// A message is a question, the acknowledgement of one, or its answer.
type message struct {
	ID       uint64
	Question question
	Answer   *answer
}

type answer struct {
	Moving     bool
	Quiescence engine.Quiescence
	Activity   Activity
	Snapshot   *hang.Snapshot
}

func (a *answer) merge(b *answer) {
	a.Moving, a.Activity = a.Moving || b.Moving, max(a.Activity, b.Activity)
	a.Quiescence.For = min(a.Quiescence.For, b.Quiescence.For)
	a.Quiescence.Waits += b.Quiescence.Waits
	a.Quiescence.InFlight += b.Quiescence.InFlight
	if a.Snapshot != nil && b.Snapshot != nil {
		a.Snapshot.Merge(b.Snapshot)
	}
}

func (m *Monitor) send(to placement.Process, n message) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(n); err != nil {
		panic(err)
	}
	m.process.SendOOB(to, engine.MonitorTopic, encoded.Bytes())
}

func (m *Monitor) read(from placement.Process, encoded []byte) {
	go func() {
		var n message
		if gob.NewDecoder(bytes.NewReader(encoded)).Decode(&n) != nil {
			return // and the asker goes without an answer, as from a stopped process
		}
		if n.Question == askStatus {
			m.send(from, message{ID: n.ID})
		}
		if n.Question != 0 {
			m.send(from, message{ID: n.ID, Answer: m.answer(n.Question)})
		} else if replies, waiting := m.asked.Load(n.ID); waiting {
			replies.(chan *answer) <- n.Answer
		}
	}()
}

// ask returns the answer of a process.
func (m *Monitor) ask(process int, q question) *answer {
	if process == int(m.process.Self().Index) {
		return m.answer(q)
	}
	id, replies := m.lastID.Add(1), make(chan *answer, 2)
	m.asked.Store(id, replies)
	defer m.asked.Delete(id)
	m.send(m.process.Map().Process(process), message{ID: id, Question: q})
	var timeout, again <-chan time.Time
	if q == askStatus {
		timeout = time.After(ackTimeout)
	}
	if m.process.Survives() {
		again = time.Tick(deathPoll)
	}
	for !m.process.Outlived(m.process.Map().Process(process)) {
		select {
		case <-again:
		case a := <-replies:
			if a != nil {
				return a
			}
			timeout = time.After(answerTimeout)
		case <-timeout:
			return m.withThoseBelow(process, q, m.silent(process))
		case <-m.ctx.Done():
			return m.silent(process)
		}
	}
	return m.withThoseBelow(process, q, m.dead(process))
}

func (m *Monitor) dead(index int) *answer {
	s := m.silent(index).Snapshot
	p := &s.Processes[0]
	for rank := p.First; rank < p.First+p.Ranks; rank++ {
		s.Dead = append(s.Dead, int32(rank))
	}
	s.Finalized, p.Silent = slices.Clone(s.Dead), false
	return &answer{Quiescence: engine.Quiescence{For: math.MaxInt64}, Snapshot: s}
}

func (m *Monitor) silent(index int) *answer {
	world := m.process.Map()
	process := world.Process(index)
	first, ranks := world.RanksOf(process)
	return &answer{Moving: true, Snapshot: &hang.Snapshot{
		WorldSize: world.Ranks(),
		Processes: []hang.Process{{First: first, Ranks: ranks, Host: world.Hosts()[world.BlockOf(process).Host].Name, Silent: true}},
	}}
}

func (m *Monitor) answer(q question) *answer {
	own := m.examine(q)
	if own.Moving {
		return own
	}
	return m.withThoseBelow(int(m.process.Self().Index), q, own)
}

func (m *Monitor) withThoseBelow(process int, q question, sum *answer) *answer {
	answers := make(chan *answer)
	first, end := placement.TreeChildren(process, m.process.Map().Processes())
	for child := first; child < end; child++ {
		go func() { answers <- m.ask(child, q) }()
	}
	for range end - first {
		sum.merge(<-answers)
	}
	return sum
}

// examine answers for this process alone.
func (m *Monitor) examine(q question) *answer {
	m.examining.Lock()
	defer m.examining.Unlock()
	a := new(answer)
	if q == releaseSends {
		check.Of(m.process).ReleaseSends()
		return a
	}
	if q != askStatus {
		var still bool
		a.Quiescence, still = m.process.Quiescence()
		if a.Moving = !still; a.Moving || q == askQuiescence {
			return a
		}
		if a.Quiescence.Waits > 0 || m.config.ForAll { // or its ranks have all finalized
			a.Activity = m.config.Activity()
		}
		if a.Moving = a.Activity == Busy; a.Moving {
			return a
		}
	}
	if m.process.Model() == nil { // or waking the ranks would change their order
		m.inquire()
	}
	if a.Snapshot = m.process.Survey(); q == askDeadlock {
		m.process.AddSelections(a.Snapshot)
	}
	a.Snapshot.Processes[0].PID = os.Getpid()
	return a
}

func (m *Monitor) inquire() {
	m.process.Inquire()
	for left, progress := 0, time.Now(); time.Since(progress) < inquiryTimeout; time.Sleep(2 * time.Millisecond) {
		if now := m.process.Unanswered(); now == 0 {
			break
		} else if now != left {
			left, progress = now, time.Now()
		}
	}
}
