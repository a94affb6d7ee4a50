package engine

import (
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// pool bounds the memory that unexpected messages take in a process.
//
// Each sender starts with a small allowance of credit. One that runs out sends
// envelopes alone, so matching never stalls, and its allowance is doubled while
// half the pool is free. The other half holds local messages, and rendezvous messages that
// are fetched early so that their senders need not wait for a receive.
// A window bounds the envelopes too: see throttle.go.
type pool struct {
	size, free     int
	eagerLimit     int
	firstAllowance int
	window         int // open RTS frames to one peer
	copies         int // room for copies of throttled sends
	fetchable      struct{ oldest, newest *message }
}

// messageOverhead is about the size of the record of an unexpected message.
const messageOverhead = 256

func cost(size int) int { return size + messageOverhead }

func newPool(config Config) pool {
	size := settings.EagerPool.Get(config.Settings)
	// Both ends of a link compute the first allowance, so no setting enters it.
	const shared, least, most = 16 << 20, 8 << 10, 256 << 10
	const leastWindow, windowPerRank = 1024, 16
	_, ranks := config.Map.RanksOf(config.Self)
	return pool{
		size: size, free: size, copies: size / 4,
		window:         max(size/4/messageOverhead/config.Map.Processes(), leastWindow, windowPerRank*ranks),
		eagerLimit:     settings.EagerLimit.Get(config.Settings),
		firstAllowance: min(max(shared/config.Map.Processes(), least), most),
	}
}

// hasCreditAfterPoll is for a rank that only sends, which would never see its credit come back.
// A poll can cost a system call, so it is rare once that has long been in vain.
func (to *peer) hasCreditAfterPoll(size int) bool {
	if to.creditMisses++; to.backlog.unanswered < minOpenRTS || to.creditMisses%idlePollInterval == 0 {
		to.process.poll()
	}
	return to.credit >= cost(size) && to.lost == nil
}

// returnCredit frees the room of an eager message, and tells its sender now and then.
func (from *peer) returnCredit(size int) {
	if from.owed += cost(size); from.owed >= from.allowance>>2 {
		from.grant(0, true) // the sender has credit left, so this may wait for a reply to ride with
	}
}

// growAllowance answers a sender that has run out of credit.
func (p *Process) growAllowance(from *peer) {
	if extra := from.allowance; p.pool.free-extra >= p.pool.size/2 && extra <= p.pool.size/8 {
		p.pool.free -= extra
		from.allowance += extra
		from.grant(extra, false)
	} else if from.owed > 0 {
		from.grant(0, false)
	}
}

func (to *peer) grant(extra int, more bool) {
	if h := (wire.Header{Kind: wire.Credit, Size: int64(to.owed + extra)}); to.lost == nil {
		to.link.Send(h.Encode(&to.process.header), nil, more)
	}
	to.owed = 0
}

// fetchLinks are a message's place among those that may be fetched.
type fetchLinks struct {
	listed       bool
	older, newer *message
}

func (l *pool) list(m *message) {
	q := &l.fetchable
	if m.fetch = (fetchLinks{listed: true, older: q.newest}); q.newest == nil {
		q.oldest = m
	} else {
		q.newest.fetch.newer = m
	}
	q.newest = m
}

func (l *pool) unlist(m *message) {
	if !m.fetch.listed {
		return
	}
	q, older, newer := &l.fetchable, m.fetch.older, m.fetch.newer
	if m.fetch = (fetchLinks{}); older == nil {
		q.oldest = newer
	} else {
		older.fetch.newer = newer
	}
	if newer == nil {
		q.newest = older
	} else {
		newer.fetch.older = older
	}
}

func (l *pool) canFetch() bool {
	return l.fetchable.oldest != nil && cost(l.fetchable.oldest.size) <= l.free
}

// prefetch brings unmatched rendezvous messages into the pool, the oldest first, as those are
// mostly received first. It runs when the process is idle, since a receive that is
// about to be posted saves the copy, or about to wait for a small message anyway.
func (p *Process) prefetch() {
	for p.pool.canFetch() {
		m := p.pool.fetchable.oldest
		p.pool.unlist(m)
		p.pool.free -= cost(m.size)
		p.free.hold(m)
		m.form = beingFetched
		op := p.free.operation()
		op.Transfer = Transfer{Buffer: datatype.BytesOf(m.data)}
		op.rank, op.role, op.message, op.size = &p.ranks[0], fetching, m, m.size
		p.sendCTS(op, m.from, m.sendID, p.pool.canFetch() && p.pool.fetchable.oldest.from == m.from)
	}
}

// fetched ends a fetch, and serves the receive that has matched meanwhile, if any.
func (p *Process) fetched(op *operation, err error) {
	m := op.message
	if op.id != 0 {
		p.transfers.remove(op)
	}
	p.free.recycleOperation(op)
	m.form = pooled
	if err != nil {
		m.form = dataLost
		p.pool.free += cost(m.size)
	}
	if m.other != nil {
		p.matched(m.other, m)
	} else if m.dropped && err == nil {
		p.release(m)
	}
}
