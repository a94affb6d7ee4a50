package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/engine/modelled"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// A Prediction is the outcome of a replay. Its times are modelled.
type Prediction struct {
	Duration   time.Duration
	Computing  []time.Duration // by rank, outside MPI
	InCalls    []time.Duration // by site, of all ranks together
	Unmodelled []string
}

// Ideal replays s, once, on a network without latency and with endless bandwidth.
func (s *Script) Ideal() (*Prediction, error) { return s.ideal() }

func (s *Script) playIdeal() (*Prediction, error) {
	d := machine.Flat("ideal", len(s.ranks), 1)
	d.PacketPayload = 64 << 10 // nothing contends, so the grain may be coarse
	m, err := machine.New(d, "", len(s.ranks))
	if err != nil {
		return nil, err
	}
	return s.Play(m, 1)
}

// A play is one replay. Its ranks run one at a time, and share their buffers, whose contents mean nothing.
type play struct {
	*Script
	Prediction
	pace          float64
	send, receive []byte
	groups        []*group.Group // by communicator
	ended         int
	failure       error
	sites         []int32 // by rank: of the step that it is taking, or None
}

// Play replays s on a machine for as many ranks. Computing takes pace times as long as it did.
func (s *Script) Play(m *machine.Machine, pace float64) (*Prediction, error) {
	p := &play{
		Script: s, pace: pace, send: make([]byte, s.room), receive: make([]byte, s.room), groups: make([]*group.Group, len(s.trace.Communicators)),
		sites:      slices.Repeat([]int32{none}, len(s.ranks)),
		Prediction: Prediction{Computing: make([]time.Duration, len(s.ranks)), InCalls: make([]time.Duration, len(s.trace.Sites)), Unmodelled: s.Unmodelled},
	}
	_, err := modelled.Run(m, p.playRank)
	if err = cmp.Or(p.failure, err); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n") // the rest has the replay's own lines and tags, and not the program's
		return nil, fmt.Errorf("the trace cannot be replayed on %s: %s%s", m.Name, cause, p.whereabouts())
	}
	return &p.Prediction, nil
}

// whereabouts names the program's calls in which ranks stand.
func (p *play) whereabouts() string {
	ranks := map[int32][]int{}
	for rank, site := range p.sites {
		if site != none {
			ranks[site] = append(ranks[site], rank)
		}
	}
	var places []string
	for _, id := range slices.Sorted(maps.Keys(ranks)) {
		site := p.trace.Sites[id]
		places = append(places, fmt.Sprintf("%s in %s at %s", analyze.NameRanks(ranks[id]), site.Name, site.Place()))
	}
	if len(places) == 0 {
		return ""
	}
	return "; it ends with " + listed(places)
}

type player struct {
	*play
	rank     *engine.Rank
	number   int
	world    *comm.Comm
	comms    map[int32]*comm.Comm
	requests []*engine.Request // by slot
}

func (p *play) playRank(rank *engine.Rank) {
	process, number := rank.Process(), rank.Endpoint().Rank()
	for i := 0; number == 0 && i < len(p.ranks); i++ { // it runs first
		process.Rank(i).Register(windowContext, (*window)(p))
	}
	r := &player{p, rank, number, comm.World(rank), map[int32]*comm.Comm{}, make([]*engine.Request, p.ranks[number].slots)}
	if err := r.run(); err != nil && p.failure == nil {
		p.failure = fmt.Errorf("rank %d: %w", number, err)
	}
	if p.ended++; p.ended == len(p.ranks) { // until now, any rank may be the target of an access
		for i := range p.ranks {
			p.failure = cmp.Or(p.failure, process.Rank(i).Finalize())
		}
	}
}

func (r *player) run() error {
	process := r.rank.Process()
	for _, s := range r.ranks[r.number].steps {
		if computing := time.Duration(float64(s.computing) * r.pace); computing > 0 {
			r.rank.Charge(computing)
			r.Computing[r.number] += computing
		}
		before := process.Now()
		r.sites[r.number] = s.site
		if err := r.take(s); err != nil {
			return err
		}
		if r.sites[r.number] = none; s.site != none {
			r.InCalls[s.site] += process.Now() - before
		}
	}
	r.Duration = max(r.Duration, process.Now())
	process.WaitAll(len(r.requests), func(slot int) *engine.Request { return r.requests[slot] }) // which the program left
	return nil
}

func (r *player) take(s step) (err error) {
	switch s.kind {
	case pause:
		r.rank.Charge(time.Duration(s.subject))
	case startSend:
		t, mode := &r.transfers[s.subject], engine.Standard
		if t.synchronous {
			mode = engine.Synchronous
		}
		err = r.world.StartSend(r.request(s.slot), r.sideOf(s.subject, t.to), mode)
	case startReceive:
		err = r.world.StartRecv(r.request(s.slot), r.sideOf(s.subject, r.transfers[s.subject].from))
	case probe:
		_, err = r.world.Probe(int(r.transfers[s.subject].from), int(s.subject), nil)
	case runPart, startPart:
		part := &r.trace.Parts[s.subject]
		c := r.communicator(part.Communicator)
		call := r.collectives[part.Collective].callOf(part, c.Size(), r.send, r.receive)
		if s.kind == runPart {
			return c.Collective(call)
		}
		err = c.StartCollective(r.request(s.slot), call)
	case startAccess:
		r.requests[s.slot] = r.access(&r.trace.Ranks[r.number].Calls[s.subject])
	case wait:
		_, err = r.rank.Process().Wait(r.requests[s.slot])
	}
	return err
}

func (r *player) request(slot int32) *engine.Request {
	if r.requests[slot] == nil {
		r.requests[slot] = new(engine.Request)
	}
	return r.requests[slot]
}

// sideOf gives both sides of a message the same memory, which spares the copy.
func (r *player) sideOf(transfer int64, peer int32) *comm.Side {
	return &comm.Side{Buffer: datatype.BytesOf(r.send[:r.transfers[transfer].bytes]), Peer: int(peer), Tag: int(transfer)}
}

func (r *player) communicator(id int32) *comm.Comm {
	if r.groups[id] == nil {
		var b group.Builder
		for _, rank := range r.trace.Communicators[id].Ranks {
			b.Add(r.rank.Endpoint().Job().Endpoint(int(rank)))
		}
		r.groups[id] = b.Group()
	}
	if r.comms[id] == nil {
		r.comms[id] = r.world.Numbered(r.groups[id], uint64(id))
	}
	return r.comms[id]
}
