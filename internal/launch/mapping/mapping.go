// Package mapping decides which host runs each rank.
package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// Limits on a job, far beyond which a launcher would only exhaust its host.
const (
	MaxProcessesPerHost = 8192
	MaxProcesses        = 1 << 22
)

// Request is what one program of a job asks for. A slot holds one process.
type Request struct {
	Ranks           int // 0 to fill the slots
	RanksPerProcess int
	Hosts           []hostfile.Host // one without a count has one slot
	PerHost         int             // if not 0, the slots of every host
	Policy

	// Soft, if set, returns how many ranks to start when only so many can be.
	Soft func(most int) (int, error)
}

// Policy is how a program is placed.
type Policy struct {
	ByNode bool // deal one process to each host in turn, rather than fill each
	// RankBy renumbers each program's processes: "slot" host by host, "node"
	// in turns. If empty, they are numbered as they were dealt.
	RankBy          string
	NoOversubscribe bool
	Runs            []Run // if any, they say where processes go, and are repeated as needed
}

// Run gives Each processes to each of some consecutive hosts.
type Run struct{ First, Hosts, Each int }

// Placement is the hosts that have work, and the blocks that refer to them.
type Placement struct {
	Hosts  []hostfile.Host
	Blocks []placement.Block
}

// Ranks returns how many ranks p places.
func (p Placement) Ranks() (ranks int) {
	for _, b := range p.Blocks {
		ranks += b.Processes * b.RanksPerProcess
	}
	return ranks
}

// Place deals out the processes of the programs, in rank order. When the slots
// are full it goes round again.
func Place(requests []Request) (Placement, error) {
	m := mapper{hosts: map[string]*host{}}
	for program, request := range requests {
		if err := m.place(program, request); err != nil {
			return Placement{}, err
		}
	}
	return m.result, nil
}

type host struct {
	hostfile.Host
	number int // in the placement; -1 until it has work
	load   int
}

// hostSlots is a host as one program sees it.
type hostSlots struct {
	*host
	slots, position int
}

func (s hostSlots) limit() int {
	return min(cmp.Or(s.MaxSlots, MaxProcessesPerHost), MaxProcessesPerHost)
}

type mapper struct {
	policy           Policy // of the program at hand
	hosts            map[string]*host
	processes, ranks int
	result           Placement
}

func (m *mapper) place(program int, request Request) error {
	m.policy = request.Policy
	targets := m.targets(request)
	each := request.RanksPerProcess
	if request.Soft != nil {
		var err error
		if request.Ranks, err = request.Soft(m.most(request, targets)); err != nil {
			return err
		}
	}
	count, err := m.count(request, targets)
	if err != nil {
		return err
	}
	dealt, err := m.deal(targets, count)
	if err != nil {
		return err
	}
	renumber(dealt, m.policy.RankBy)
	ranks := cmp.Or(request.Ranks, count*each)
	m.processes, m.ranks = m.processes+count, m.ranks+ranks
	for _, s := range dealt {
		m.record(s.host, program, min(each, ranks))
		ranks -= each
	}
	return nil
}

func (m *mapper) targets(request Request) []hostSlots {
	targets := make([]hostSlots, len(request.Hosts))
	for i, h := range request.Hosts {
		if m.hosts[h.Name] == nil {
			m.hosts[h.Name] = &host{Host: h, number: -1}
		}
		targets[i] = hostSlots{m.hosts[h.Name], cmp.Or(request.PerHost, h.Slots, 1), i}
	}
	return targets
}

// freeSlots returns how many more processes fit in the slots, and how many by oversubscribing.
func freeSlots(targets []hostSlots) (free, room int64) {
	for _, s := range targets {
		free += int64(max(0, min(s.slots, cmp.Or(s.MaxSlots, s.slots))-s.load))
		room += int64(s.limit() - s.load)
	}
	return free, room
}

// most returns how many of a request's ranks can be placed.
func (m *mapper) most(request Request, targets []hostSlots) int {
	free, room := freeSlots(targets)
	if m.policy.NoOversubscribe || request.Ranks == 0 {
		room = min(room, free)
	}
	return int(min(min(room, MaxProcesses)*int64(request.RanksPerProcess), int64(cmp.Or(request.Ranks, placement.MaxRanks))))
}

// count returns how many processes a request needs, if they fit.
func (m *mapper) count(request Request, targets []hostSlots) (int, error) {
	free, room := freeSlots(targets)
	each := int64(request.RanksPerProcess)
	count := cmp.Or((int64(request.Ranks)+each-1)/each, free)
	switch {
	case count == 0:
		return 0, fmt.Errorf("no slot is left for a program that has no count: give it -n")
	case count > free && m.policy.NoOversubscribe:
		return 0, fmt.Errorf("%d processes do not fit in %d free slots, and oversubscribing was ruled out", count, free)
	case count > room:
		return 0, fmt.Errorf("%d processes do not fit on these hosts, which take %d more (each its max_slots, and never over %d): add hosts, or use --ranks-per-process",
			count, room, MaxProcessesPerHost)
	case count > int64(MaxProcesses-m.processes) || cmp.Or(int64(request.Ranks), count*each) > int64(placement.MaxRanks-m.ranks):
		return 0, fmt.Errorf("a job holds at most %d processes and %d ranks", MaxProcesses, placement.MaxRanks)
	}
	return int(count), nil
}

// deal returns the targets of count processes.
func (m *mapper) deal(targets []hostSlots, count int) ([]hostSlots, error) {
	if len(m.policy.Runs) > 0 {
		return m.dealRuns(targets, count)
	}
	return m.dealLaps(targets, count), nil
}

func (m *mapper) dealRuns(targets []hostSlots, count int) ([]hostSlots, error) {
	var dealt []hostSlots
	for i, skip := 0, m.processes; ; i++ {
		run := m.policy.Runs[i%len(m.policy.Runs)]
		if run.Hosts > len(targets)-run.First {
			return nil, fmt.Errorf("the rank map names %d hosts from number %d, but there are %d", run.Hosts, run.First, len(targets))
		}
		for _, s := range targets[run.First:][:run.Hosts] {
			for range run.Each {
				if skip--; skip >= 0 {
					continue // it went to an earlier program
				}
				if s.load++; s.load > s.limit() {
					return nil, fmt.Errorf("the rank map gives %s more than its %d processes", s.Name, s.limit())
				}
				if dealt = append(dealt, s); len(dealt) == count {
					return dealt, nil
				}
			}
		}
	}
}

// dealLaps fills each host, in lap n, up to n times its slots.
func (m *mapper) dealLaps(targets []hostSlots, count int) []hostSlots {
	dealt := make([]hostSlots, 0, count)
	for lap := 1; len(dealt) < count; {
		before := len(dealt)
		for _, s := range targets {
			take := min(min(lap*min(s.slots, MaxProcessesPerHost), s.limit())-s.load, count-len(dealt))
			if m.policy.ByNode {
				take = min(take, 1)
			}
			for range take {
				dealt = append(dealt, s)
				s.load++
			}
		}
		if len(dealt) == before {
			lap++
		}
	}
	return dealt
}

func renumber(dealt []hostSlots, rankBy string) {
	if rankBy == "" {
		return
	}
	slices.SortStableFunc(dealt, func(a, b hostSlots) int { return a.position - b.position })
	if rankBy == "node" {
		for i, turn := 0, 0; i < len(dealt); i, turn = i+1, turn+1 {
			if i > 0 && dealt[i].host != dealt[i-1].host {
				turn = 0
			}
			dealt[i].position = turn
		}
		renumber(dealt, "slot")
	}
}

func (m *mapper) record(h *host, program, ranks int) {
	if h.number < 0 {
		h.number = len(m.result.Hosts)
		m.result.Hosts = append(m.result.Hosts, h.Host)
	}
	if n := len(m.result.Blocks); n > 0 {
		if last := &m.result.Blocks[n-1]; last.Host == h.number && last.Program == program && last.RanksPerProcess == ranks {
			last.Processes++
			return
		}
	}
	m.result.Blocks = append(m.result.Blocks, placement.Block{Processes: 1, RanksPerProcess: ranks, Host: h.number, Program: program})
}
