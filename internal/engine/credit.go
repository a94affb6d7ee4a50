package engine

import (
	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/settings"
	"github.com/navette-mpi/navette/internal/wire"
)

// pool bounds the memory that unexpected messages take in a process.
//
// Each sender starts with a small allowance of credit. One that runs out sends
// envelopes alone, so matching never stalls, and its allowance is doubled while
// half the pool is free. The other half holds local messages, and offers that
// are fetched early so that their senders need not wait for a receive.
type pool struct {
	size, free     int
	eagerLimit     int
	firstAllowance int
	fetchable      []*message
}

// messageOverhead is about the size of the record of an unexpected message.
const messageOverhead = 256

func cost(size int) int { return size + messageOverhead }

func newPool(config Config) pool {
	size := settings.EagerPool.Get(config.Settings)
	// Both ends of a link compute the first allowance, so no setting enters it.
	const shared, least, most = 16 << 20, 8 << 10, 256 << 10
	return pool{
		size: size, free: size,
		eagerLimit:     settings.EagerLimit.Get(config.Settings),
		firstAllowance: min(max(shared/config.Map.Processes(), least), most),
	}
}

// hasCreditAfterPoll is for a rank that only sends, which would never see its credit come back.
func (to *peer) hasCreditAfterPoll(size int) bool {
	to.process.poll()
	return to.credit >= cost(size) && to.lost == nil
}

// returnCredit frees the room of an eager message, and tells its sender now and then.
func (from *peer) returnCredit(size int) {
	if from.owed += cost(size); from.owed >= from.allowance>>2 {
		from.grant(0, true) // the sender has credit left, so this may wait for a reply to ride with
	}
}

// relieve answers a sender that has run out of credit.
func (p *Process) relieve(from *peer) {
	if extra := from.allowance; p.pool.free-extra >= p.pool.size/2 && extra <= p.pool.size/8 {
		p.pool.free -= extra
		from.allowance += extra
		from.grant(extra, false)
	} else if from.owed > 0 {
		from.grant(0, false)
	}
}

func (to *peer) grant(extra int, unhurried bool) {
	if h := (wire.Header{Kind: wire.Credit, Size: int64(to.owed + extra)}); to.lost == nil {
		to.link.Send(h.Encode(&to.process.header), nil, unhurried)
	}
	to.owed = 0
}

func (l *pool) list(m *message) {
	l.fetchable = append(l.fetchable, m)
	m.fetchable = len(l.fetchable)
}

func (l *pool) unlist(m *message) {
	if m.fetchable == 0 {
		return
	}
	n := len(l.fetchable) - 1
	last := l.fetchable[n]
	l.fetchable[m.fetchable-1], last.fetchable = last, m.fetchable
	l.fetchable, m.fetchable = l.fetchable[:n], 0
}

// fetchOffers brings unmatched offers into the pool. It runs only when the
// process is idle, since a receive that is about to be posted saves the copy.
func (p *Process) fetchOffers() {
	for len(p.pool.fetchable) > 0 {
		m := p.pool.fetchable[len(p.pool.fetchable)-1]
		if cost(m.size) > p.pool.free {
			return
		}
		p.pool.unlist(m)
		p.pool.free -= cost(m.size)
		p.store.hold(m)
		m.form = beingFetched
		op := p.store.operation()
		op.Transfer = Transfer{Buffer: datatype.BytesOf(m.data)}
		op.rank, op.role, op.message, op.size = &p.ranks[0], fetching, m, m.size
		p.accept(op, m.from, m.sendID)
	}
}

// fetched ends a fetch, and serves the receive that has matched meanwhile, if any.
func (p *Process) fetched(op *operation, err error) {
	m := op.message
	if op.id != 0 {
		p.transfers.remove(op)
	}
	p.store.recycleOperation(op)
	m.form = pooled
	if err != nil {
		m.form = spoiled
		p.pool.free += cost(m.size)
	}
	if m.other != nil {
		p.pair(m.other, m)
	}
}
