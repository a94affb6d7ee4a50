package engine

import (
	"iter"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// An EventSet has a bit for each kind of event.
type EventSet uint32

// AllEvents has every kind.
const AllEvents EventSet = 1<<EventKinds - 1

// An Observer sees the events of a process. It runs under the engine's lock and must not call it.
type Observer interface{ Observe(*Event) }

// A RequestObserver follows the requests of higher layers, which have no events, while any events are observed.
// It runs under the engine's lock and must not call it.
type RequestObserver interface {
	Completed(*Request)
	// Noticed says that a wait or test has found a request complete, of whatever kind, and perhaps not for the first time.
	Noticed(*Request)
}

// ObserveRequests attaches the one RequestObserver of p.
func (p *Process) ObserveRequests(o RequestObserver) {
	p.Exclusively(func() { p.events.ofRequests = o })
}

// events is what a process keeps for its observers.
type events struct {
	wanted      EventSet // by any of them
	subscribers []subscriber
	byKind      [EventKinds]subscriber // of the kinds that are wanted
	ofRequests  RequestObserver
	current     Event
	requests    uint64         // that have had an ID
	session     uint64         // counts the times that wanted has ceased to be empty
	spare       []*errorStatus // for requests that have none but await RequestNotify
}

type subscriber struct {
	observer Observer
	kinds    EventSet
	foreign  uint64 // 1 if it runs functions of the program
}

// An audience is several subscribers to one kind of event, as one.
type audience struct {
	process *Process
	members []subscriber
}

func (a *audience) Observe(e *Event) {
	for _, member := range a.members {
		sharedmem.StoreRelease(&a.process.mu.callingBack, member.foreign)
		member.observer.Observe(e)
	}
}

func (p *Process) observed() bool { return p.events.wanted != 0 }

func (p *Process) wants(kind EventKind) bool { return p.events.wanted&(1<<kind) != 0 }

// Observe shows o those kinds of event from now on, and no others. While any
// are shown to anybody, messages take the slow path.
func (p *Process) Observe(o Observer, kinds EventSet) {
	p.ShareLock()
	p.Exclusively(func() { p.subscribeAll(subscriber{o, kinds, 0}) })
}

// CallBack is Observe for a caller who has called ShareLock and is in Exclusively. The observer may run
// functions of the program, which may panic or call MPI.
func (p *Process) CallBack(o Observer, kinds EventSet) { p.subscribeAll(subscriber{o, kinds, 1}) }

func (p *Process) subscribeAll(a subscriber) {
	for _, vci := range p.underLock() {
		vci.subscribe(a)
	}
}

func (p *Process) subscribe(a subscriber) {
	all := slices.DeleteFunc(p.events.subscribers, func(b subscriber) bool { return b.observer == a.observer })
	if a.kinds != 0 {
		all = append(all, a)
	}
	before := p.observed()
	p.events.subscribers, p.events.wanted = all, 0
	clear(p.events.byKind[:])
	for kind := range EventKinds {
		members := slices.DeleteFunc(slices.Clone(all), func(a subscriber) bool { return a.kinds&(1<<kind) == 0 })
		switch len(members) {
		case 0:
			continue
		case 1:
			p.events.byKind[kind] = members[0]
		default:
			p.events.byKind[kind].observer = &audience{p, members}
		}
		p.events.wanted |= 1 << kind
	}
	if p.observed() != before {
		p.events.session++
		p.updateSlowPath()
	}
}

// Exclusively runs f while no event can fire. A callback may call it too.
func (p *Process) Exclusively(f func()) {
	if !p.mu.heldByCallback() {
		p.lock()
		defer p.unlock()
	}
	f()
}

// dispatch shows the current event, which must be wanted. It stops a callback's
// panic, which would leave the engine locked, and fails the process with it. Its
// frame on a stack shows that the goroutine is in a callback.
//
//go:noinline
func (p *Process) dispatch(kind EventKind, bytes int) {
	e := &p.events.current
	e.Kind, e.Bytes = kind, bytes
	defer func() {
		if p.mu.callingBack.Load() != 0 {
			sharedmem.StoreRelease(&p.mu.callingBack, 0)
			p.failInCallback(recover())
		}
	}()
	to := &p.events.byKind[kind]
	sharedmem.StoreRelease(&p.mu.callingBack, to.foreign)
	to.observer.Observe(e)
	sharedmem.StoreRelease(&p.mu.callingBack, 0)
}

// failInCallback leaves the waits for later, since the engine is in the middle of a step.
func (p *Process) failInCallback(cause any) {
	if p.failure != nil {
		return
	}
	p.failure = fault.New(fault.Other, "an event's callback failed: %v\n\n%s", cause, debug.Stack())
	p.updateSlowPath()
	p.config.Clock.AfterFunc(0, func() { p.Exclusively(p.endAllWaits) })
	p.spreadFailure()
}

// callbackFrame is set in init, since dispatch leads to its use.
var callbackFrame uintptr

func init() { callbackFrame = reflect.ValueOf((*Process).dispatch).Pointer() }

// heldByCallback reports whether this goroutine holds m and is running a callback.
func (m *mutex) heldByCallback() bool {
	if all := m.sharers.Load(); all != nil {
		return slices.ContainsFunc(*all, (*mutex).isCallingBack) && inCallback()
	}
	return m.isCallingBack() && inCallback()
}

func (m *mutex) isCallingBack() bool {
	return m.callingBack.Load() != 0
}

func inCallback() bool {
	var stack [32]uintptr
	for skip := 0; ; skip += len(stack) {
		n := runtime.Callers(skip, stack[:])
		for _, pc := range stack[:n] {
			if f := runtime.FuncForPC(pc - 1); f != nil && f.Entry() == callbackFrame {
				return true
			}
		}
		if n < len(stack) {
			return false
		}
	}
}

// ErrInCallback is the error of a call that an event's callback may not make. One
// that has no way to return it, and needs the lock, panics with it.
var ErrInCallback = fault.New(fault.Other,
	"an event's callback must not communicate, wait or test; hand that work to another goroutine or thread")

// CheckNotInCallback returns ErrInCallback on a goroutine that is in a callback of p.
func (p *Process) CheckNotInCallback() error {
	if p.mu.heldByCallback() {
		return ErrInCallback
	}
	return nil
}

// Watch makes Watched true for p's ranks, for good. It needs no lock.
func (p *Process) Watch() {
	for _, vci := range p.vcis {
		for i := range vci.ranks {
			vci.ranks[i].watched.Store(true)
		}
	}
}

// Watched reports whether the faces must announce r's calls to package hook,
// and refuse those that come from a callback.
func (r *Rank) Watched() bool { return r.watched.Load() }

// ToolRank returns a rank that never finalizes, in whose name a tool may send active messages until
// p closes. It can receive nothing.
func (p *Process) ToolRank() *Rank { return &Rank{process: p, endpoint: p.first} }

// Queues returns how many receives and unexpected messages r has queued, of
// those whose context passes a test. It must be called in Exclusively.
func (r *Rank) Queues(counts func(Context) bool) (posted, unexpected int) {
	for _, vci := range r.process.underLock() {
		r := r.on(vci)
		if counts == nil {
			posted, unexpected = posted+r.posted.Len(), unexpected+r.unexpected.Len()
			continue
		}
		for op := range r.posted.All() {
			if counts(op.Context) {
				posted++
			}
		}
		for m := range r.unexpected.All() {
			if counts(Context(m.entry.Key.Context)) {
				unexpected++
			}
		}
	}
	return posted, unexpected
}

// Counters returns those of p's transports. It must be called in Exclusively.
func (p *Process) Counters() (counters []transport.Counter) {
	for _, vci := range p.underLock() {
		for _, t := range vci.config.Transports {
			if counting, ok := t.(transport.Counting); ok {
				counters = addCounters(counters, counting.Counters())
			}
		}
	}
	return counters
}

func addCounters(sums, more []transport.Counter) []transport.Counter {
	for _, c := range more {
		if i := slices.IndexFunc(sums, func(sum transport.Counter) bool { return sum.Name == c.Name }); i >= 0 {
			sums[i].Value += c.Value
		} else {
			sums = append(sums, c)
		}
	}
	return sums
}

// Conns yields the connections that p has opened to peers that are not lost. It must be used in Exclusively.
func (p *Process) Conns() iter.Seq[*Conn] {
	return func(yield func(*Conn) bool) {
		for _, vci := range p.underLock() {
			for _, to := range vci.peers {
				for _, conn := range to.conns {
					if to.lost == nil && !yield(&conn.Conn) {
						return
					}
				}
			}
		}
	}
}
