package comm

import (
	"cmp"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// OpeningTag is that of the opening, which is sent once and tells the receiver how the sender divides the data.
// Each pair of a partitioned send and receive has a context of its own, which both
// derive by counting. There, a message with tag i+1 holds the sender's partitions from i on.
const OpeningTag = 0

// MaxPartitions is the most partitions of one operation.
const MaxPartitions = 1 << 20

// A Partitioned is a persistent send or receive whose parts move one by one.
type Partitioned struct {
	rank       *engine.Rank
	envelope   engine.Transfer
	buffer     datatype.Buffer // all the partitions
	partitions int
	receives   bool
	null       bool

	division division
	broken   error // of every run

	mu      sync.Mutex
	opened  bool
	opening bool            // is in flight
	request *engine.Request // nil between runs
	marked  []bool          // the sender's partitions that are ready or have arrived; nil until the receiver knows them
	missing int             // of those, that have yet to move in this run
	queue   []stretch       // that is ready, and waits for a piece
	flying  int             // pieces
	idle    []*piece
	err     error // of this run
}

// A division is the sender's number of partitions, and the bytes of each.
type division [2]int64

func (d division) partitions() int { return int(d[0]) }
func (d division) bytes() int      { return int(d[1]) }

// A pairing is what partitioned operations match by, in the order they are prepared.
type pairing struct {
	peer, tag int
	receives  bool
}

// PsendInit prepares a partitioned send. The buffer of s is the first partition.
func (c *Comm) PsendInit(s *Side, partitions int) (*Partitioned, error) {
	return c.partitioned(s, partitions, false, c.outgoing)
}

// PrecvInit prepares a partitioned receive, as PsendInit does a send.
func (c *Comm) PrecvInit(s *Side, partitions int) (*Partitioned, error) {
	if s.Peer == engine.AnySource {
		return nil, fault.New(fault.Rank, "a partitioned receive must name its source")
	}
	if s.Tag == engine.AnyTag {
		return nil, fault.New(fault.Tag, "a partitioned receive must name its tag")
	}
	return c.partitioned(s, partitions, true, c.incoming)
}

// CheckPartitions returns an error unless an operation may have so many partitions.
func CheckPartitions(partitions int) error {
	if partitions < 1 || partitions > MaxPartitions {
		return fault.New(fault.Arg, "there are %d partitions; use 1 to %d", partitions, MaxPartitions)
	}
	return nil
}

func (c *Comm) partitioned(s *Side, partitions int, receives bool, describe func(*engine.Transfer, *Side) (bool, error)) (*Partitioned, error) {
	if err := CheckPartitions(partitions); err != nil {
		return nil, err
	}
	count := s.Buffer.Count * partitions
	if count/partitions != s.Buffer.Count {
		return nil, fault.New(fault.Count, "%d partitions of count %d are too large", partitions, s.Buffer.Count)
	}
	whole, err := datatype.NewBuffer(s.Buffer.Base, count, s.Buffer.Type)
	if err != nil {
		return nil, err
	}
	p := &Partitioned{rank: c.engine, buffer: whole, partitions: partitions, receives: receives}
	named, err := describe(&p.envelope, &Side{whole, s.Peer, s.Tag})
	if err != nil {
		return nil, err
	}
	p.null, p.envelope.Scope = !named, &engine.Scope{Context: c.scope.Context, Partitioned: true, Until: c.scope.Until, Owner: c} // no other member matters
	_, p.envelope.Context = c.context.Derive(partitionedWord, uint64(s.Tag), c.nextOf(pairing{s.Peer, s.Tag, receives})).Pair()
	if !receives {
		p.division, p.marked = division{int64(partitions), int64(s.Buffer.Size())}, make([]bool, partitions)
	}
	return p, nil
}

func (c *Comm) nextOf(kind pairing) uint64 {
	n := c.ownMetadata()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pairings == nil {
		n.pairings = map[pairing]uint64{}
	}
	n.pairings[kind]++
	return n.pairings[kind]
}

// Start begins a run in a complete request, which stays complete after an error.
func (p *Partitioned) Start(request *engine.Request) error {
	if p.null && p.receives {
		request.Resolve(ProcNullStatus, nil)
		return nil
	}
	if err := cmp.Or(p.rank.Err(), p.envelope.Scope.Err()); err != nil {
		return err
	}
	if p.receives {
		p.rank.Begin(request, "a partitioned receive")
	} else {
		p.rank.Begin(request, "a partitioned send, which needs Pready for each partition")
	}
	p.mu.Lock()
	p.request, p.missing, p.err = request, len(p.marked), p.broken
	clear(p.marked)
	if p.null || p.opened && p.marked != nil {
		p.advance()
		return nil
	}
	p.opened, p.opening = true, true
	k := p.newPiece()
	t := &k.transfer[0]
	t.Buffer, _ = datatype.Slice(p.division[:]) // which fails for no integer
	t.Tag, t.Signature = OpeningTag, signature.Any
	p.mu.Unlock()
	k.start()
	return nil
}

// learnDivision follows the arrival of the opening.
func (p *Partitioned) learnDivision() {
	partitions, size, room := p.division[0], p.division[1], int64(p.buffer.Size())
	if partitions < 1 || partitions > MaxPartitions || size < 0 {
		p.err = fault.New(fault.Intern, "the sender claims to have %d partitions of %d bytes", partitions, size)
		return
	}
	if size > room/partitions {
		each, holds := p.envelope.Signature.Amounts(p.buffer.Type, int(size), int(room))
		p.broken = fault.New(fault.Truncate, "the sender has %d partitions of %s, but the receive buffer holds only %s", partitions, each, holds)
	}
	p.marked, p.missing, p.err = make([]bool, partitions), int(partitions), p.broken
}

func (p *Partitioned) checkPartition(partition int) error {
	if uint(partition) >= uint(p.partitions) {
		return fault.New(fault.Arg, "there is no partition %d: they are 0 to %d", partition, p.partitions-1)
	}
	return nil
}

// Ready sends some partitions. After an error it has sent none of them.
func (p *Partitioned) Ready(partitions ...int) error {
	p.mu.Lock()
	if err := p.claim(partitions); err != nil {
		p.mu.Unlock()
		return err
	}
	for _, partition := range partitions {
		if p.null {
			p.missing--
		} else {
			p.enqueue(int32(partition))
		}
	}
	p.advance()
	return nil
}

func (p *Partitioned) claim(partitions []int) error {
	if p.receives {
		return fault.New(fault.Request, "this is a partitioned receive; only a send has partitions to make ready")
	}
	if p.request == nil {
		return fault.New(fault.Request, "the partitioned send is not active: start it first")
	}
	for i, partition := range partitions {
		err := p.checkPartition(partition)
		if err == nil && p.marked[partition] {
			err = fault.New(fault.Arg, "partition %d has been made ready already", partition)
		}
		if err != nil {
			for _, earlier := range partitions[:i] {
				p.marked[earlier] = false
			}
			return err
		}
		p.marked[partition] = true
	}
	return nil
}

// Arrived reports whether a partition is in the receiver's buffer. Between runs it is.
func (p *Partitioned) Arrived(partition int) (bool, error) {
	if !p.receives {
		return false, fault.New(fault.Request, "this is a partitioned send; only a receive has partitions that arrive")
	}
	if err := p.checkPartition(partition); err != nil {
		return false, err
	}
	awaited, err := p.awaited(partition)
	if awaited != nil && err == nil {
		p.rank.Process().Test(awaited) // for progress
		awaited, err = p.awaited(partition)
	}
	return awaited == nil && err == nil, err
}

// awaited returns the run's request, or nil if the partition is there.
func (p *Partitioned) awaited(partition int) (*engine.Request, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ours := p.buffer.Size() / p.partitions
	if p.marked == nil || ours == 0 || p.err != nil {
		return p.request, p.err
	}
	theirs := max(p.division.bytes(), 1)
	for i := partition * ours / theirs; i < len(p.marked) && i*theirs < (partition+1)*ours; i++ {
		if !p.marked[i] {
			return p.request, nil
		}
	}
	return nil, nil
}
