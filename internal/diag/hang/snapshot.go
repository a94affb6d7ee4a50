// Package hang explains who waits for whom. It is pure: it turns a snapshot of a
// job into a few lines of text, however many ranks there are.
//
// Ranks are world ranks, unless they are said to be of a communicator.
package hang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Wildcards, numbered as in the engine.
const (
	AnyRank = -1
	AnyTag  = -2
)

// A Snapshot is the state of some or all processes of a job.
type Snapshot struct {
	WorldSize int
	Processes []Process
	Waits     []Wait
	Queues    []Queue
	Refusals  []Refusal
	Finalized []int32
	Dead      []int32 // each is among Finalized too
}

// A Process hosts the ranks from First on.
type Process struct {
	First, Ranks int
	Host         string
	PID          int
	Silent       bool // it has not answered, so nothing more is known
}

// A Call is where the program has entered MPI. Its parts may be unknown, and empty.
type Call struct {
	Name, Place string
	Stack       string // of a C program, a frame a line, if it has several
}

// A Wait is one thread of a rank, blocked in a call.
type Wait struct {
	Rank    int
	Call    Call
	Ops     []Op // the first few that are incomplete
	Omitted int  // how many more there are
	AnyOne  bool // one of them is enough
	Bounded bool // a context may end it
}

// ShownOps is the most operations that a Wait lists.
const ShownOps = 3

// Role is what an operation does.
type Role uint8

// The roles.
const (
	Send     Role = iota
	HeldSend      // one that would have been buffered, but for the check
	SyncSend
	Receive
	Probe
	Collective // a message of one
	Other
)

// An Op is an incomplete operation.
type Op struct {
	Role    Role
	Peer    int
	Source  int // of a receive: the peer's rank in the communicator
	Tag     int
	Context uint64
	Amount  string // of a send, as "3 elements"
	What    string // of Other

	Comm      string // what to call its communicator; empty if that is numbered as the world is
	PeerThere int    // the peer's rank in it
	Root      int    // in it, of a collective that is Rooted
	Rooted    bool
}

// Collectives names the kinds of collective, in the order of package coll.
var Collectives = [...]string{
	"Barrier", "Bcast", "Reduce", "Allreduce", "Gather", "Gatherv", "Scatter", "Scatterv",
	"Allgather", "Allgatherv", "Alltoall", "Alltoallv", "ReduceScatter", "Scan", "Exscan",
	"NeighborAllgather", "NeighborAlltoall",
}

// KindBits is the width of the kind in the tag of a collective's messages.
const KindBits = 5

// SequenceOf returns the rest of such a tag: the collective's place among those of
// its communicator, from 1.
func SequenceOf(tag int) int { return max(tag, 0) >> KindBits }

func kindOf(tag int) string {
	if kind := tag & (1<<KindBits - 1); kind < len(Collectives) {
		return fault.Spell(Collectives[kind])
	}
	return "a collective"
}

// A Queue is what a rank has unmatched.
type Queue struct {
	Rank       int
	Posted     int       // receives
	Unexpected int       // messages
	Messages   []Message // a few of those, among them any that nearly match a wait
}

// A Message has arrived and matched nothing.
type Message struct {
	From       int // AnyRank if unknown
	Source     int // the sender's rank in the communicator
	Tag        int
	Context    uint64
	Amount     string // as "3 float64"
	Collective bool
}

// A Refusal is the last collective call of a rank that returned at once, for its arguments.
type Refusal struct {
	Rank     int
	Call     Call
	Context  uint64
	Sequence int
	Reason   string
	Left     bool // a context has interrupted it instead, so the rank takes no part in later ones either
}

func (r Refusal) String() string {
	if r.Left {
		return fmt.Sprintf("rank %d has taken no part in the communicator's collectives since number %d, which a context interrupted", r.Rank, r.Sequence)
	}
	return fmt.Sprintf("rank %d took no part in collective %d, because its %s was refused: %s", r.Rank, r.Sequence, r.Call, r.Reason)
}

// Merge adds the processes of another snapshot of the same job.
func (s *Snapshot) Merge(other *Snapshot) {
	s.WorldSize = max(s.WorldSize, other.WorldSize)
	s.Processes = append(s.Processes, other.Processes...)
	s.Waits = append(s.Waits, other.Waits...)
	s.Queues = append(s.Queues, other.Queues...)
	s.Refusals = append(s.Refusals, other.Refusals...)
	s.Finalized = append(s.Finalized, other.Finalized...)
	s.Dead = append(s.Dead, other.Dead...)
}

// JoinQueues leaves each rank one Queue.
func (s *Snapshot) JoinQueues() {
	slices.SortStableFunc(s.Queues, func(a, b Queue) int { return a.Rank - b.Rank })
	joined := s.Queues[:0]
	for _, q := range s.Queues {
		if last := len(joined) - 1; last >= 0 && joined[last].Rank == q.Rank {
			to := &joined[last]
			to.Posted, to.Unexpected, to.Messages = to.Posted+q.Posted, to.Unexpected+q.Unexpected, append(to.Messages, q.Messages...)
		} else {
			joined = append(joined, q)
		}
	}
	s.Queues = joined
}

func (s *Snapshot) sort() {
	slices.SortFunc(s.Processes, func(a, b Process) int { return a.First - b.First })
	slices.SortFunc(s.Waits, func(a, b Wait) int {
		if a.Rank != b.Rank {
			return a.Rank - b.Rank
		}
		return cmp.Compare(a.Call.Place, b.Call.Place)
	})
	slices.SortFunc(s.Queues, func(a, b Queue) int { return a.Rank - b.Rank })
	slices.SortFunc(s.Refusals, func(a, b Refusal) int { return a.Rank - b.Rank })
	slices.Sort(s.Finalized)
	slices.Sort(s.Dead)
}

// waitsOf needs s sorted.
func (s *Snapshot) waitsOf(rank int) []Wait {
	first, _ := slices.BinarySearchFunc(s.Waits, rank, func(w Wait, rank int) int { return w.Rank - rank })
	end := first
	for end < len(s.Waits) && s.Waits[end].Rank == rank {
		end++
	}
	return s.Waits[first:end]
}

// outside returns the ranks of the answering processes that neither wait nor have finalized.
func (s *Snapshot) outside() (ranks rankSet) {
	known := make([]bool, s.WorldSize)
	for i := range s.Waits {
		known[s.Waits[i].Rank] = true
	}
	for _, rank := range s.Finalized {
		known[rank] = true
	}
	for _, p := range s.Processes {
		for rank := p.First; rank < p.First+p.Ranks && !p.Silent; rank++ {
			if !known[rank] {
				ranks.add(rank)
			}
		}
	}
	return ranks
}

// AllWait reports whether some rank waits, and every other one does too or has finalized.
func (s *Snapshot) AllWait() bool {
	silent := slices.ContainsFunc(s.Processes, func(p Process) bool { return p.Silent })
	return len(s.Waits) > 0 && !silent && s.outside().count == 0
}
