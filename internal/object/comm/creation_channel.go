package comm

import (
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A creationChannel carries messages in a context of its own. Within a process it passes
// a pointer, so a large group is neither copied nor parsed once per rank.
type creationChannel struct {
	rank    *engine.Rank
	context engine.Context
	scope   *engine.Scope
}

func (c *Comm) creationChannel(id engine.Context) creationChannel {
	_, private := id.Derive(creationWord).Pair()
	return creationChannel{c.engine, private, &c.scope}
}

// among makes k depend on these ranks alone, or with nil on none but those it names.
func (k creationChannel) among(members *group.Group) creationChannel {
	k.scope = &engine.Scope{Context: k.scope.Context, Local: members, Peers: members, Until: k.scope.Until, Owner: k.scope.Owner}
	return k
}

// toStrangers is for ranks that do not all call on the same communicator, and so have only the first VCI in common.
func (k creationChannel) toStrangers() creationChannel {
	k.rank = k.rank.OnFirstVCI()
	return k
}

// localMessages holds the messages on their way between the ranks of one process.
type localMessages struct {
	mu       sync.Mutex
	last     uint64
	messages map[uint64]*creationMessage
}

// put keeps a message for one more reader, and returns its number.
func (s *localMessages) put(n *creationMessage) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.readers++; n.readers == 1 {
		s.last++
		n.number, s.messages[s.last] = s.last, n
	}
	return n.number
}

// take returns nil for a number that is not there.
func (s *localMessages) take(number uint64) *creationMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.messages[number]
	if n == nil {
		return nil
	}
	if n.readers--; n.readers == 0 {
		delete(s.messages, number)
	}
	return n
}

func (k creationChannel) localMessages() *localMessages {
	type key struct{}
	return k.rank.Process().Shared(key{}, func() any { return &localMessages{messages: map[uint64]*creationMessage{}} }).(*localMessages)
}

func (k creationChannel) sharesProcessWith(e placement.Endpoint) bool {
	p := k.rank.Process()
	return uint64(e-p.Rank(0).Endpoint()) < uint64(p.Ranks())
}

func (k creationChannel) addressed(n *creationMessage, to placement.Endpoint) engine.Transfer {
	var data []byte
	if k.sharesProcessWith(to) {
		data = appendCreationHead(formShared, k.localMessages().put(n))
	} else {
		data = n.encode()
	}
	return engine.Transfer{Buffer: datatype.BytesOf(data), Context: k.context, Scope: k.scope, Peer: to, Source: k.rank.Endpoint().Rank()}
}

func (k creationChannel) send(n *creationMessage, to placement.Endpoint) error {
	t := k.addressed(n, to)
	return k.rank.Send(&t)
}

func (k creationChannel) receiveFrom(sender placement.Endpoint) (*creationMessage, error) {
	return k.receive(&engine.Transfer{Context: k.context, Scope: k.scope, Peer: sender, Source: sender.Rank()})
}

func (k creationChannel) receiveFromAnyone() (*creationMessage, error) {
	return k.receive(&engine.Transfer{Context: k.context, Scope: k.scope, Source: engine.AnySource})
}

func (k creationChannel) receive(t *engine.Transfer) (*creationMessage, error) {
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
	if len(data) == creationHead && data[0] == formShared {
		if n := k.localMessages().take(binary.LittleEndian.Uint64(data[1:])); n != nil {
			return n, nil
		}
	}
	return parseCreation(data)
}

// swap sends a message to a peer and returns the peer's.
func (k creationChannel) swap(n *creationMessage, peer placement.Endpoint) (*creationMessage, error) {
	t, sending := k.addressed(n, peer), new(engine.Request)
	k.rank.StartSend(sending, &t)
	theirs, err := k.receiveFrom(peer)
	_, unsent := k.rank.Process().Wait(sending)
	return theirs, cmp.Or(err, unsent)
}

// broadcast gives every member the message that compose makes on the root, and
// returns the message's failure as an error.
func (k creationChannel) broadcast(members *group.Group, rank, root int, compose func() *creationMessage) (n *creationMessage, err error) {
	parent, children := coll.Binomial(members.Size(), root, rank)
	if rank == root {
		n = compose()
	} else if n, err = k.receiveFrom(members.Endpoint(parent)); err != nil {
		n = &creationMessage{failure: err} // those further down must not wait for ever
	}
	return n, cmp.Or(n.failure, k.sendToAll(n, members, children))
}

func (k creationChannel) sendToAll(n *creationMessage, members *group.Group, ranks []int) (err error) {
	for _, rank := range ranks {
		err = cmp.Or(err, k.send(n, members.Endpoint(rank)))
	}
	return err
}
