package engine

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// pool bounds the memory that unexpected messages take in a process.
//
// The job's processes share a first allowance of credit, which is set aside at the
// start. A sender that runs out sends envelopes alone, so matching never stalls, and
// its allowance is doubled, up to half the pool in all: see reclaim.go for beyond.
// The rest holds local messages, and rendezvous messages that are fetched early so
// that their senders need not wait for a receive.
// A window bounds the envelopes too: see throttle.go.
type pool struct {
	size, free     int `c:"shared"`
	setAside       int // for first allowances
	eagerLimit     int
	firstAllowance int
	window         int // open RTS frames to one peer
	copies         int // room for copies of throttled sends
	fetchable      struct{ oldest, newest *message }
	borrowers      transport.Queue[*peer] // whose allowances have grown
}

// messageOverhead is about the size of the record of an unexpected message.
const messageOverhead = 256

func cost(size int) int { return size + messageOverhead }

func newPool(config Config) pool {
	size := settings.EagerPool.Get(config.Settings)
	// Both ends of a link compute the first allowance, so no setting enters it.
	const shared, most = 16 << 20, 256 << 10
	const sharedWindow, usualWindow, windowPerRank = 256 << 10, 1024, 16
	processes := config.Map.Processes()
	_, ranks := config.Map.RanksOf(config.Self)
	first := min(shared/processes, most) / messageOverhead * messageOverhead
	setAside := min(first*(processes-1), size/4)
	return pool{
		size: size, free: size - setAside, setAside: setAside, copies: size / 4,
		window:         max(size/4/messageOverhead/processes, min(sharedWindow/processes, usualWindow), minOpenRTS, windowPerRank*ranks),
		eagerLimit:     settings.EagerLimit.Get(config.Settings),
		firstAllowance: first,
	}
}

// firstAllowance is none between jobs, since any number of them may come.
func (to *peer) firstAllowance() int {
	if to.process.foreign(to.id.Job) {
		return 0
	}
	return to.process.pool.firstAllowance
}

// hasCreditAfterPoll is for a rank that only sends, which would never see its credit come back.
// A poll can cost a system call, so it is rare once that has long been in vain.
func (to *peer) hasCreditAfterPoll(size int) bool {
	if to.creditMisses++; to.backlog.unanswered < minOpenRTS || to.creditMisses%idlePollInterval == 0 {
		to.process.poll()
	}
	return to.credit >= cost(size) && to.lost == nil
}

// A quarter of an allowance is returned at a time.
const creditReturnShift = 2

// returnCredit frees the room of an eager message, and tells its sender now and then.
func (from *peer) returnCredit(size int) {
	if from.owed += cost(size); from.owed >= from.allowance>>creditReturnShift {
		from.grant(0, true) // the sender has credit left, so this may wait for a reply to ride with
	}
}

// growAllowance answers a sender that has run out of credit.
func (p *Process) growAllowance(from *peer) {
	const firstGrowth = 8 << 10
	extra := cmp.Or(from.allowance, firstGrowth)
	if from.far() { // it needs a round trip's worth, and a quarter may be owed
		extra = min(extra, p.pool.size/8, p.pool.size/8*3-from.allowance)
	}
	switch {
	case extra > p.pool.size/8, extra <= 0:
	case p.pool.free+p.pool.setAside-extra < p.pool.size/2:
		p.reclaimFor(from)
	default:
		p.pool.free -= extra
		from.allowance += extra
		from.listAsBorrower()
		from.grant(extra, false)
	}
	if from.owed > 0 {
		from.grant(0, false)
	}
}

func (to *peer) grant(extra int, more bool) {
	if h := (wire.Header{Kind: wire.Credit, Size: int64(to.owed + extra)}); to.lost == nil {
		to.link.Send(h.Encode(&to.process.header), nil, more)
	}
	to.owed, to.loan.idle = 0, false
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
