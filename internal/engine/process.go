// Package engine moves messages between ranks: requests, matching, the eager
// and rendezvous protocols, flow control and progress.
//
// A Process owns the transports and hosts one rank or many. One lock guards all
// of it; vci.go has the way round that. Exported methods take that lock and are safe from any goroutine;
// unexported ones expect it held.
package engine

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/ulfm"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Route picks the named transport, or for "" the best one for a peer, and finds
// the peer's address on it. It runs without the lock, and may block.
type Route func(ctx context.Context, peer placement.Process, network string) (transport.Transport, []byte, error)

// Config describes a process.
type Config struct {
	Self       placement.Process
	Map        *placement.Map
	Settings   settings.Values
	Clock      clock.Clock
	Transports []transport.Transport
	Route      Route

	// FurtherVCIs are as many in every process of the job. They go with no
	// Prepare, FailureDetector or Model, and with no auditor.
	FurtherVCIs []VCI

	// PromptSends has every send leave in its own call. Otherwise a transport may keep
	// the frames of a burst of non-blocking sends for a moment, to write them together.
	PromptSends bool

	// SharesMemory says that one of Transports is shared memory, which collectives may then use too.
	SharesMemory bool
	// SharedWithC says that the C fast path may work on the process's records.
	SharedWithC bool

	// InterJob is nil if the process can meet no other job.
	InterJob InterJob

	// Prepare, if set, gets the process before any message can arrive.
	Prepare func(*Process)

	// Abort ends the whole job on behalf of a rank, and does not return.
	Abort func(rank, code int)

	// FailureDetector is nil unless the job outlives its ranks.
	FailureDetector FailureDetector

	// Model is nil on a real machine. Otherwise it is Clock too, and the process
	// hosts the whole job, whose ranks seem to lie as Places says.
	Model  Model
	Places *placement.Map
}

// A Process is the engine of one operating-system process, or one of its VCIs.
type Process struct {
	mu mutex `c:"shared"`

	config    Config
	first     placement.Endpoint // of ranks[0]
	ranks     []Rank
	events    events
	failure   error // once set, every operation fails with it
	lifetime  context.Context
	endLife   context.CancelFunc
	finalized []int32 // world ranks of this process, in the order they finalized

	peers     map[placement.Process]*peer
	recent    [recentPeers]recentPeer `c:"shared"` // to spare the map
	lost      error                   // the first death
	transfers transferTable
	pool      pool `c:"shared"`
	header    [wire.FullSize]byte
	packed    []byte    // staging for small scattered messages
	free      freeLists `c:"shared"`
	inline    inlineRecv
	waitSets  map[uintptr]*waitSet // by the address of their list
	am        amState
	loopback  *peer // under a model, what all ranks are to each other; else nil

	rings     unsafe.Pointer `c:"shared"` // what C may poll, if anything
	missesInC uint32         `c:"shared"` //nolint:unused // C counts its tests that fail

	siblings
	shared sync.Map

	recovery
	rtrState
	activity
	unwaited
	inquiry  inquiry
	oob      oobState
	audit    *audit               // nil unless the program is being checked
	refusals map[int]hang.Refusal // by world rank

	// Hooks belongs to package hook, which needs it too often to ask Shared.
	Hooks atomic.Value

	progress
	turns   turns
	closing closing

	retirements map[retirement]*retired // recent ones

	contacts *transport.AddressBook // nil until the process meets another job
}

// A Rank is one member of the job, hosted by a Process.
type Rank struct {
	process    *Process                  `c:"shared"`
	endpoint   placement.Endpoint        `c:"shared"`
	posted     match.Posted[operation]   `c:"shared"`
	unexpected match.Unexpected[message] `c:"shared"`
	probes     *match.Posted[operation]  `c:"shared"` // blocked probes; nil until the first
	retired    *retired                  `c:"shared"` // nil until the first context is
	finalized  atomic.Bool
	dead       atomic.Bool // and so finalized too
	watched    atomic.Bool `c:"shared"`
	slowPath   bool        `c:"shared"` // it is finalized or observed, or the process has failed, is troubled, or sends RTR frames
}

// Start makes a process and starts its transports, which it then owns. It returns the first VCI.
func Start(config Config) (*Process, error) {
	vcis := make([]*Process, 1+len(config.FurtherVCIs))
	for i, vci := range append([]VCI{{config.Transports, config.Route}}, config.FurtherVCIs...) {
		config.Transports, config.Route = vci.Transports, vci.Route
		vcis[i] = newProcess(config)
		vcis[i].vcis, vcis[i].vci = vcis, i
		vcis[i].events.requests = uint64(i) << 56 // so that the IDs of events differ
	}
	if config.Prepare != nil {
		config.Prepare(vcis[0])
	}
	var started []transport.Transport
	for _, p := range vcis {
		for _, t := range p.config.Transports {
			if err := t.Start((*host)(p)); err != nil {
				for _, p := range vcis {
					p.endLife()
				}
				_ = closeAll(started) // the failure to start is the news
				return nil, err
			}
			started, p.rings = append(started, t), cmp.Or(p.rings, sharedPart(t))
		}
	}
	for _, p := range vcis {
		p.startProgressThread()
	}
	return vcis[0], nil
}

func newProcess(config Config) *Process {
	first, count := config.Map.RanksOf(config.Self)
	p := &Process{
		config: config,
		first:  config.Self.Job.Endpoint(first),
		ranks:  make([]Rank, count),
		peers:  map[placement.Process]*peer{},
		pool:   newPool(config),
		free:   newFreeLists(config, count),
		turns:  newTurns(config, count),
	}
	p.am = amState{handlers: map[handlerKey]*registration{}, pending: map[uint32]*amRequest{}, partial: map[*peer][]byte{}}
	p.dead, p.refusals, p.closing.arrived = map[placement.Endpoint]*Death{}, map[int]hang.Refusal{}, map[*peer]bool{}
	for i := range p.ranks {
		p.ranks[i] = Rank{process: p, endpoint: p.first + placement.Endpoint(i)}
	}
	p.lifetime, p.endLife = context.WithCancel(context.Background())
	p.ulfm, p.oob.handlers[recoveryTopic] = ulfm.NewNode(ulfmHost{p}, p.first, count), p.handleULFM
	if config.FailureDetector != nil {
		p.claims = map[*message]*Rank{}
	}
	p.initProgress()
	p.initModel()
	return p
}

// Ranks returns the number of ranks that p hosts.
func (p *Process) Ranks() int { return len(p.ranks) }

// Rank returns the i-th rank that p hosts.
func (p *Process) Rank(i int) *Rank { return &p.ranks[i] }

// Self returns p's identity.
func (p *Process) Self() placement.Process { return p.config.Self }

// Map returns the placement of p's job.
func (p *Process) Map() *placement.Map { return p.config.Map }

// Settings returns p's settings.
func (p *Process) Settings() settings.Values { return p.config.Settings }

// Now reads p's clock.
func (p *Process) Now() time.Duration { return p.config.Clock.Now() }

// Shared returns the value that p's ranks and VCIs share under a key, made on first use.
// If several ask at once, create may run more than once, but all get one value.
func (p *Process) Shared(key any, create func() any) any {
	shared := &p.vcis[0].shared
	value, ok := shared.Load(key)
	if !ok {
		value, _ = shared.LoadOrStore(key, create())
	}
	return value
}

// Abort ends the whole job with an error code.
func (r *Rank) Abort(code int) { r.process.config.Abort(r.endpoint.Rank(), code) }

// Process returns the process that hosts r.
func (r *Rank) Process() *Process { return r.process }

// Endpoint returns r's identity.
func (r *Rank) Endpoint() placement.Endpoint { return r.endpoint }

// updateSlowPath follows a change to anything that keeps ranks on the slow path.
func (p *Process) updateSlowPath() {
	p.inline.rank = nil
	for i := range p.ranks {
		r := &p.ranks[i]
		r.slowPath = r.finalized.Load() || p.observed() || p.failure != nil || p.troubled.Load() || len(p.throttledPeers) > 0
	}
}

// local returns the rank at an endpoint if p hosts it.
func (p *Process) local(e placement.Endpoint) *Rank {
	if i := uint64(e - p.first); i < uint64(len(p.ranks)) {
		return &p.ranks[i]
	}
	return nil
}

// host is a Process as its transports see it.
type host Process

func (h *host) Lock()            { (*Process)(h).lock() }
func (h *host) Unlock()          { h.mu.Unlock() }
func (h *host) LockWanted() bool { return h.mu.wanted.Load() > 0 }
func (h *host) Wake()            { h.doorbell.Wake() }

func (h *host) Unlocked(copy func()) {
	if !h.mayUnlock {
		copy()
		return
	}
	h.mayUnlock = false
	h.mu.Unlock()
	copy()
	h.mu.Lock()
	h.mayUnlock = true
}

func (h *host) Receiver(id placement.Process) transport.Receiver { return (*Process)(h).peer(id) }
