// Package placement names the members of a job and says where each one runs.
//
// A job is a set of ranks. A process hosts one rank or several consecutive
// ones, a host runs processes, and a site is a cluster of hosts.
package placement

import (
	"fmt"
	"iter"
	"slices"
	"sort"
)

// Job identifies one launch. It is drawn at random.
type Job uint32

// Endpoint identifies a rank among all jobs. Consecutive ranks of a job have
// consecutive endpoints, so groups can store them as ranges.
type Endpoint uint64

// Endpoint returns the identity of the job's given world rank.
func (j Job) Endpoint(rank int) Endpoint { return Endpoint(j)<<32 | Endpoint(uint32(rank)) }

// Job returns the job that e belongs to.
func (e Endpoint) Job() Job { return Job(e >> 32) }

// Rank returns e's rank in the world of its job.
func (e Endpoint) Rank() int { return int(int32(e)) }

// Process identifies a process among all jobs.
type Process struct {
	Job   Job
	Index int32
}

// Block is a run of processes that have consecutive ranks, and each hold the same
// number of ranks. They share a host, unless the block has a lap.
type Block struct {
	Processes       int
	RanksPerProcess int
	Host            int // hosts are numbered from 0 across the whole job
	Site            int
	Program         int // which of the job's programs they run

	// Lap, if not empty, names different hosts, of which Host is the first. They
	// take Each processes in turn, round and round. See Fold.
	Lap  []int
	Each int
}

// lap returns the hosts of b, and how many processes each takes at a time.
func (b Block) lap() (hosts []int, each int) {
	if len(b.Lap) == 0 {
		return []int{b.Host}, b.Processes
	}
	return b.Lap, b.Each
}

// Host describes one machine of the job.
type Host struct {
	Name  string
	Cores int    // that the job may use there; 0 if unknown
	Site  string // its name; empty without a site file
	NUMA  NUMANodes
}

// String names h for people.
func (h Host) String() string {
	if h.Site == "" {
		return h.Name
	}
	return fmt.Sprintf("%s at site %q", h.Name, h.Site)
}

// Map places every rank of a job. It is immutable, equal on all processes, and
// its size follows the number of blocks rather than the number of ranks.
type Map struct {
	job          Job
	blocks       []Block
	hosts        []Host
	firstRank    []int // per block, then the total
	firstProcess []int // likewise
	firstTurn    []int // per block: where its hosts begin in firstPlace
	firstPlace   []int // per host of each block: how many of its processes come before the block
	onHost       []int // processes per host
}

// MaxRanks is the largest world: ranks travel as 32-bit integers.
const MaxRanks = 1<<31 - 1

// New returns the map of a job whose blocks are given in rank order.
func New(job Job, blocks []Block, hosts []Host) (*Map, error) {
	if len(blocks) == 0 {
		return nil, fmt.Errorf("a job needs at least one rank")
	}
	m := &Map{job: job, blocks: blocks, hosts: hosts, onHost: make([]int, len(hosts))}
	ranks, processes := 0, 0
	for _, b := range blocks {
		lap, each := b.lap()
		if b.Processes < 1 || b.RanksPerProcess < 1 || each < 1 || b.Processes%each != 0 || slices.Min(lap) < 0 || slices.Max(lap) >= len(hosts) {
			return nil, fmt.Errorf("invalid placement %+v on %d hosts", b, len(hosts))
		}
		if b.Processes > (MaxRanks-ranks)/b.RanksPerProcess {
			return nil, fmt.Errorf("a job holds at most %d ranks", MaxRanks)
		}
		m.firstRank, m.firstProcess = append(m.firstRank, ranks), append(m.firstProcess, processes)
		ranks += b.Processes * b.RanksPerProcess
		processes += b.Processes
		m.firstTurn = append(m.firstTurn, len(m.firstPlace))
		for turn, host := range lap {
			m.firstPlace = append(m.firstPlace, m.onHost[host])
			m.onHost[host] += (b.Processes/each + len(lap) - 1 - turn) / len(lap) * each
		}
	}
	m.firstRank, m.firstProcess = append(m.firstRank, ranks), append(m.firstProcess, processes)
	return m, nil
}

// Job returns the job that m places.
func (m *Map) Job() Job { return m.job }

// Blocks returns the blocks in rank order. The caller must not change them.
func (m *Map) Blocks() []Block { return m.blocks }

// Hosts returns the hosts by number. The caller must not change them.
func (m *Map) Hosts() []Host { return m.hosts }

// Ranks returns the size of the world.
func (m *Map) Ranks() int { return m.firstRank[len(m.blocks)] }

// Processes returns the number of processes.
func (m *Map) Processes() int { return m.firstProcess[len(m.blocks)] }

// ProcessesOn returns the number of processes on a host.
func (m *Map) ProcessesOn(host int) int { return m.onHost[host] }

// PlaceOnHost returns how many processes of its host come before a process.
func (m *Map) PlaceOnHost(p Process) int {
	own := m.blockIndex(p)
	lap, each := m.blocks[own].lap()
	within := int(p.Index) - m.firstProcess[own]
	turn := within / each
	return m.firstPlace[m.firstTurn[own]+turn%len(lap)] + turn/len(lap)*each + within%each
}

// ProcessesOf yields the processes of a host, in rank order.
func (m *Map) ProcessesOf(host int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for i, b := range m.blocks {
			lap, each := b.lap()
			for first := slices.Index(lap, host) * each; first >= 0 && first < b.Processes; first += len(lap) * each {
				for within := range each {
					if !yield(m.Process(m.firstProcess[i] + first + within)) {
						return
					}
				}
			}
		}
	}
}

// HostOf returns the number of the host that runs a process.
func (m *Map) HostOf(p Process) int { return m.BlockOf(p).Host }

// NUMANode returns the NUMA node, among those of its host, that a process is
// bound to, or UnknownNode if it is unbound or spans several.
func (m *Map) NUMANode(p Process) int { return m.hosts[m.HostOf(p)].NUMA.At(m.PlaceOnHost(p)) }

// HostOversubscribed reports whether a host has more processes than cores.
func (m *Map) HostOversubscribed(host int) bool { return m.ProcessesPerCore(host) > 1 }

// ProcessesPerCore returns how many processes of a host share a core, rounded
// up; 1 if its cores are unknown.
func (m *Map) ProcessesPerCore(host int) int {
	if cores := m.hosts[host].Cores; cores > 0 {
		return (m.onHost[host]-1)/cores + 1
	}
	return 1
}

// Process returns the identity of the process with the given index.
func (m *Map) Process(index int) Process { return Process{m.job, int32(index)} }

// ProcessOf returns the process that hosts a world rank.
func (m *Map) ProcessOf(rank int) Process {
	i := sort.SearchInts(m.firstRank, rank+1) - 1
	return m.Process(m.firstProcess[i] + (rank-m.firstRank[i])/m.blocks[i].RanksPerProcess)
}

// RanksOf returns the world ranks that a process hosts.
func (m *Map) RanksOf(p Process) (first, count int) {
	i := m.blockIndex(p)
	count = m.blocks[i].RanksPerProcess
	return m.firstRank[i] + (int(p.Index)-m.firstProcess[i])*count, count
}

// BlockOf returns the block of a process, which gives its host, site and program.
// Of a block that has a lap, it returns the turn that holds the process.
func (m *Map) BlockOf(p Process) Block {
	i := m.blockIndex(p)
	b := m.blocks[i]
	if len(b.Lap) > 0 {
		b.Host = b.Lap[(int(p.Index)-m.firstProcess[i])/b.Each%len(b.Lap)]
		b.Processes, b.Lap, b.Each = b.Each, nil, 0
	}
	return b
}

// Has reports whether p is a process of this job.
func (m *Map) Has(p Process) bool {
	return p.Job == m.job && p.Index >= 0 && int(p.Index) < m.Processes()
}

// Describe names a process for people, as in "rank 3 on node7".
func (m *Map) Describe(p Process) string {
	first, count := m.RanksOf(p)
	host := m.hosts[m.BlockOf(p).Host]
	if count == 1 {
		return fmt.Sprintf("rank %d on %s", first, host)
	}
	return fmt.Sprintf("ranks %d-%d on %s", first, first+count-1, host)
}

func (m *Map) blockIndex(p Process) int {
	return sort.SearchInts(m.firstProcess, int(p.Index)+1) - 1
}
