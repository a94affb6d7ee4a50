// Package record writes the trace of a process: the calls that package hook
// shows it, the engine's events, and the program's regions.
package record

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// flushInterval bounds what a kill can lose.
const flushInterval = 250 * time.Millisecond

// A Recorder traces one process. Its exported methods do nothing on nil.
type Recorder struct {
	process *engine.Process
	clock   clock.Clock
	dir     string
	job     placement.Job
	writer  *format.Writer
	sites   sites
	aligned bool

	// Under the engine's lock.
	now      time.Duration
	previous engine.EventKind
	started  map[*engine.Request]format.PartID // collectives that the program has yet to find complete

	mu      sync.Mutex
	flusher *time.Timer
	ended   bool // finished, or given up
}

type key struct{}

// Arrange has the process that config describes traced from its start, if its settings ask for that.
func Arrange(config *engine.Config) {
	dir, c, prepare := settings.Trace.Get(config.Settings), config.Clock, config.Prepare
	if dir == "" {
		return
	}
	config.Prepare = func(p *engine.Process) {
		start(p, c, dir)
		if prepare != nil {
			prepare(p)
		}
	}
}

// Of returns the recorder of a process, or nil.
func Of(p *engine.Process) *Recorder {
	return p.Shared(key{}, func() any { return (*Recorder)(nil) }).(*Recorder)
}

func start(p *engine.Process, c clock.Clock, dir string) {
	m := p.Map()
	r := &Recorder{process: p, clock: c, dir: dir, job: m.Job(), started: map[*engine.Request]format.PartID{}}
	if absolute, err := filepath.Abs(dir); err == nil { // the program may change directory
		r.dir = absolute
	}
	first, ranks := m.RanksOf(p.Self())
	if first == 0 {
		p.Rank(0).RegisterRare(r.service(), (*collector)(r))
	}
	program, _ := os.Executable() // it is only a label
	host := m.Hosts()[m.BlockOf(p.Self()).Host]
	var err error
	r.writer, err = format.Create(r.dir, format.Header{
		Job: uint64(m.Job()), WorldSize: m.Ranks(), FirstRank: first, Ranks: ranks,
		Host: host.Name, Site: host.Site, Cores: host.Cores,
		Program: filepath.Base(program), Origin: originOf(c), Modelled: !r.inRealTime(),
	})
	if err != nil {
		r.complain("is not traced", err)
		return
	}
	r.writer.Alive(c.Now())
	p.Shared(key{}, func() any { return r })
	p.Observe((*observer)(r), recorded)
	p.ObserveRequests((*collectives)(r))
	comm.ObserveCollectives(p, (*collectives)(r))
	hook.Attach(p, (*tool)(r))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flusher = time.AfterFunc(flushInterval, r.Flush) // in real time, whatever the job's clock
}

func (r *Recorder) inRealTime() bool { return r.process.Model() == nil }

// stillAlive leaves a modelled clock alone, since only a rank may read that.
func (r *Recorder) stillAlive() {
	if r.inRealTime() {
		r.writer.Alive(r.clock.Now())
	}
}

// originOf returns what the wall clock read when c read zero.
func originOf(c clock.Clock) (origin time.Time) {
	narrowest := time.Duration(1<<63 - 1)
	for range 8 {
		before, wall, after := c.Now(), time.Now(), c.Now()
		if after-before < narrowest {
			narrowest, origin = after-before, wall.Add(-(before+after)/2)
		}
	}
	return origin
}

// complain is all that a trace's troubles lead to: they never end the job.
func (r *Recorder) complain(what string, err error) {
	fmt.Fprintf(os.Stderr, "navette: %s %s, and goes on: %v\n", r.process.Map().Describe(r.process.Self()), what, err)
}

// Flush makes what has been recorded outlive a kill.
func (r *Recorder) Flush() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.stillAlive()
	if err := r.writer.Flush(); err != nil {
		r.ended = true
		r.complain("is traced no further", err)
		return
	}
	r.flusher.Reset(flushInterval)
}

// Finish ends the trace, before the process closes, and brings it to rank 0's host.
func (r *Recorder) Finish() {
	if r == nil {
		return
	}
	r.process.Observe((*observer)(r), 0)
	r.stillAlive()
	if r.aligned {
		r.Align()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flusher.Stop()
	if err := r.writer.Close(); err != nil && !r.ended {
		r.complain("has an incomplete trace", err)
	}
	r.ended = true
	if err := r.sendToCollector(); err != nil {
		r.complain("leaves its trace in "+r.dir+" on its own host", err)
	}
}

// A Region is a stretch of the program that has begun.
type Region format.Span

// Begin starts a region of a rank, at a place in the program.
func (r *Recorder) Begin(rank *engine.Rank, name string, pc source.PC) Region {
	call := format.Call{Site: r.sites.find(r.writer, siteKey{name: name, pc: pc}, regionKind).id, Peer: format.None, Tag: format.None}
	return Region(r.writer.Enter(r.clock.Now(), rank.Endpoint().Rank(), call))
}

// End ends a region. It must be called once.
func (r *Recorder) End(region Region) { r.writer.Leave(r.clock.Now(), format.Span(region)) }

func (r *Recorder) worldRank(e placement.Endpoint) int {
	if e.Job() != r.job {
		return format.None
	}
	return e.Rank()
}

// tool is a Recorder as package hook sees it.
type tool Recorder

func (t *tool) Enter(c *hook.Call) uint64 {
	r := (*Recorder)(t)
	site := siteKey{c.Name, c.PC, c.Kind == hook.OneSided && c.Op == reduce.NoOp}
	call := format.Call{Site: r.sites.find(r.writer, site, c.Kind).id, Peer: format.None, Tag: max(c.Tag, format.None), Bytes: c.Bytes()}
	if c.Comm != nil {
		peers := c.Comm.Peers()
		if call.Context = uint64(c.Comm.Context()); uint(c.Peer) < uint(peers.Size()) {
			call.Peer = r.worldRank(peers.Endpoint(c.Peer))
		}
		if c.Kind == hook.Collective || c.Kind == hook.Constructor {
			call.Leader = min(r.leaderOf(peers), r.leaderOf(c.Comm.Group()))
			if call.Members = peers.Size(); c.Comm.IsInter() {
				call.Members += c.Comm.Size()
			}
		}
	}
	return uint64(r.writer.Enter(r.clock.Now(), c.Rank.Endpoint().Rank(), call))
}

func (t *tool) Leave(_ *hook.Call, span uint64) { t.writer.Leave(t.clock.Now(), format.Span(span)) }

// observer is a Recorder as the engine sees it.
type observer Recorder

// recorded leaves out the searches, which are shorter than a reading of the clock.
const recorded = engine.AllEvents &^ (1<<engine.PostedSearchBegin | 1<<engine.PostedSearchEnd |
	1<<engine.UnexpectedSearchBegin | 1<<engine.UnexpectedSearchEnd)

// atOnceAfter gives, for each kind of event, those that it follows with no work
// between. It then shares their time, since the clock costs more than the record.
var atOnceAfter = [engine.EventKinds]engine.EventSet{
	engine.RequestMatchUnexpected: engine.AllEvents,
	engine.PostedInsert:           engine.AllEvents,
	engine.UnexpectedInsert:       engine.AllEvents,
	engine.MessageMatchPosted:     engine.AllEvents,
	engine.PostedRemove:           1 << engine.MessageArrived,
	engine.UnexpectedRemove:       1 << engine.RequestMatchUnexpected,
	engine.RequestComplete:        1 << engine.TransferEnd,
}

func (o *observer) Observe(e *engine.Event) {
	// Data that goes with its envelope is announced once it has gone, but began with the previous event.
	if atOnceAfter[e.Kind]&(1<<o.previous) == 0 && (e.Kind != engine.TransferBegin || !e.Eager) {
		o.now = o.clock.Now()
	}
	o.previous = e.Kind
	record := format.Event{
		Kind: format.Kind(e.Kind), Send: e.Send, Internal: isInternal(e), Rank: e.Rank.Endpoint().Rank(), Request: e.ID,
		Context: uint64(e.Context), Source: max(e.Source, format.None), Peer: format.None, Tag: max(e.Tag, format.None), Bytes: e.Bytes,
	}
	if e.Send {
		record.Peer, record.Synchronous = (*Recorder)(o).worldRank(e.Peer), e.Mode == engine.Synchronous
	}
	o.writer.Event(o.now, &record)
}

// isInternal is exact for a request. Of a message alone it knows only the context.
func isInternal(e *engine.Event) bool {
	switch {
	case e.Scope == nil:
		return e.Internal()
	case e.Scope.Partitioned:
		return e.Tag == comm.OpeningTag
	}
	return e.Internal() || e.Scope.Whole
}
