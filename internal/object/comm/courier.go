package comm

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A courier carries notices in a context of its own. Within a process it passes
// a pointer, so a large group is neither copied nor parsed once per rank.
type courier struct {
	rank    *engine.Rank
	context engine.Context
	scope   *engine.Scope
}

func (c *Comm) courier(id engine.Context) courier {
	_, private := id.Derive(noticeWord).Pair()
	return courier{c.engine, private, &c.scope}
}

// among makes k depend on these ranks alone, or with nil on none but those it names.
func (k courier) among(members *group.Group) courier {
	k.scope = &engine.Scope{Context: k.scope.Context, Local: members, Peers: members, Until: k.scope.Until, Owner: k.scope.Owner}
	return k
}

// A shelf holds the notices on their way between the ranks of one process.
type shelf struct {
	mu      sync.Mutex
	last    uint64
	notices map[uint64]*notice
}

// put keeps a notice for one more reader, and returns its number.
func (s *shelf) put(n *notice) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.readers++; n.readers == 1 {
		s.last++
		n.number, s.notices[s.last] = s.last, n
	}
	return n.number
}

// take returns nil for a number that is not there.
func (s *shelf) take(number uint64) *notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.notices[number]
	if n == nil {
		return nil
	}
	if n.readers--; n.readers == 0 {
		delete(s.notices, number)
	}
	return n
}

func (k courier) shelf() *shelf {
	type key struct{}
	return k.rank.Process().Shared(key{}, func() any { return &shelf{notices: map[uint64]*notice{}} }).(*shelf)
}

func (k courier) sharesProcessWith(e placement.Endpoint) bool {
	p := k.rank.Process()
	return uint64(e-p.Rank(0).Endpoint()) < uint64(p.Ranks())
}

func (k courier) addressed(n *notice, to placement.Endpoint) engine.Transfer {
	var data []byte
	if k.sharesProcessWith(to) {
		data = appendNoticeHead(noticeShared, k.shelf().put(n))
	} else {
		data = n.encode()
	}
	return engine.Transfer{Buffer: datatype.BytesOf(data), Context: k.context, Scope: k.scope, Peer: to, Source: k.rank.Endpoint().Rank()}
}

func (k courier) send(n *notice, to placement.Endpoint) error {
	t := k.addressed(n, to)
	return k.rank.Send(&t)
}

func (k courier) receiveFrom(sender placement.Endpoint) (*notice, error) {
	return k.receive(&engine.Transfer{Context: k.context, Scope: k.scope, Peer: sender, Source: sender.Rank()})
}

func (k courier) receiveFromAnyone() (*notice, error) {
	return k.receive(&engine.Transfer{Context: k.context, Scope: k.scope, Source: engine.AnySource})
}

func (k courier) receive(t *engine.Transfer) (*notice, error) {
	var message engine.Message
	status, err := k.rank.Probe(t, &message)
	if err != nil {
		return nil, err
	}
	data, request := make([]byte, status.Bytes), new(engine.Request)
	t.Buffer = datatype.BytesOf(data)
	k.rank.StartRecvMessage(request, t, &message)
	if _, err := k.rank.Process().Wait(request); err != nil {
		return nil, err
	}
	if len(data) == noticeHead && data[0] == noticeShared {
		if n := k.shelf().take(binary.LittleEndian.Uint64(data[1:])); n != nil {
			return n, nil
		}
	}
	return parseNotice(data)
}

// swap sends a notice to a peer and returns the peer's.
func (k courier) swap(n *notice, peer placement.Endpoint) (*notice, error) {
	t, sending := k.addressed(n, peer), new(engine.Request)
	k.rank.StartSend(sending, &t)
	theirs, err := k.receiveFrom(peer)
	_, unsent := k.rank.Process().Wait(sending)
	return theirs, firstError(err, unsent)
}

// broadcast gives every member the notice that compose makes on the root, and
// returns the notice's failure as an error.
func (k courier) broadcast(members *group.Group, rank, root int, compose func() *notice) (n *notice, err error) {
	t := tree{members, root}
	if position := t.position(rank); position == 0 {
		n = compose()
	} else if n, err = k.receiveFrom(t.at(position & (position - 1))); err != nil {
		n = &notice{failure: err} // those further down must not wait for ever
	}
	return n, firstError(n.failure, k.passOn(n, t, rank))
}

// passOn sends a notice to a member's children, the largest subtree first.
func (k courier) passOn(n *notice, t tree, rank int) (err error) {
	position := t.position(rank)
	beyond := t.members.Size() - 1 - position
	for level := min(bits.TrailingZeros(uint(position)), bits.Len(uint(beyond))) - 1; level >= 0; level-- {
		err = firstError(err, k.send(n, t.at(position+1<<level)))
	}
	return err
}

// A tree is binomial, over positions counted from the root. Its subtrees are
// consecutive members, so few of its edges leave a process.
type tree struct {
	members *group.Group
	root    int
}

func (t tree) position(rank int) int {
	if rank < t.root {
		return rank - t.root + t.members.Size()
	}
	return rank - t.root
}

func (t tree) at(position int) placement.Endpoint {
	if wrapped := position - (t.members.Size() - t.root); wrapped >= 0 {
		return t.members.Endpoint(wrapped)
	}
	return t.members.Endpoint(t.root + position)
}
