package engine

import (
	"context"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// An InterJob is a process's means to reach the processes of other jobs. Its methods run without the lock.
type InterJob interface {
	// Card returns the process's own card. The first call gives p its transports to other jobs.
	Card(p *Process) (*transport.Card, error)

	// Admit takes the cards of all who meet. It reports whether they reach each
	// other, which all judge alike. If not, this process's next card has more addresses.
	Admit(p *Process, cards []*transport.Card) (reached bool, err error)
}

// InterJob returns p's means to reach other jobs.
func (p *Process) InterJob() (InterJob, error) {
	if p.config.InterJob == nil {
		return nil, fault.New(fault.UnsupportedOperation, "a modelled job cannot meet another")
	}
	return p.config.InterJob, nil
}

// Extend starts a transport to the processes in a book, and then owns it. The book is always the same.
func (p *Process) Extend(t transport.Transport, contacts *transport.AddressBook) error {
	p.lock()
	p.contacts = contacts
	p.unlock()
	if err := t.Start((*host)(p)); err != nil {
		return err
	}
	p.lock()
	failure := p.failure
	if failure == nil {
		if p.config.Transports = append(p.config.Transports, t); len(p.config.Transports) == 1 {
			p.runProgressThread()
		}
		p.addTransport(t)
		p.doorbell.Wake() // which arms it
	}
	p.unlock()
	if failure != nil {
		_ = t.Close() // the failure is the news
	}
	return failure
}

// CardOf returns the card of the process that hosts an endpoint, or nil if no meeting has brought it.
func (p *Process) CardOf(e placement.Endpoint) *transport.Card {
	first := p.FirstVCI()
	first.lock()
	defer first.unlock()
	return first.cardOf(e)
}

func (p *Process) cardOf(e placement.Endpoint) *transport.Card {
	if p.contacts == nil {
		return nil
	}
	return p.contacts.At(e)
}

// ProcessOf returns the process that hosts an endpoint of any job.
func (p *Process) ProcessOf(e placement.Endpoint) placement.Process {
	p.lock()
	defer p.unlock()
	return p.processOf(e)
}

// For an endpoint that was never introduced it returns a process that no route reaches.
func (p *Process) processOf(e placement.Endpoint) placement.Process {
	if !p.foreign(e.Job()) {
		return p.config.Map.ProcessOf(e.Rank())
	}
	if card := p.cardOf(e); card != nil {
		return card.Process
	}
	return placement.Process{Job: e.Job(), Index: -1}
}

func (p *Process) foreign(job placement.Job) bool { return job != p.config.Self.Job }

func (p *Process) describe(id placement.Process) string {
	if p.foreign(id.Job) {
		return p.contacts.Describe(id)
	}
	return p.config.Map.Describe(id)
}

// nameOf names an endpoint for people.
func (p *Process) nameOf(e placement.Endpoint) string {
	if p.foreign(e.Job()) {
		return fmt.Sprintf("rank %d of job %08x", e.Rank(), uint32(e.Job()))
	}
	return fmt.Sprint("world rank ", e.Rank())
}

// noteForeignLoss is noteLoss for a process of another job. Jobs end apart, so the
// end of a rank that has finalized is no death.
func (from *peer) noteForeignLoss() {
	card := from.process.contacts.Find(from.id)
	for i := 0; card != nil && i < card.Ranks; i++ {
		if e := from.id.Job.Endpoint(card.First + i); !from.hasFinalized(e) {
			from.process.noteDeath(e, from.lost, true)
		}
	}
}

func (from *peer) hasFinalized(e placement.Endpoint) bool {
	_, finalized := from.finalized.of(e.Rank())
	return finalized
}

// A failure detector tells only its own job of a death. So that no rank waits in a
// collective that others have given up, word also passes along the links.

func (p *Process) spreadDeaths() {
	if p.contacts == nil || p.config.FailureDetector == nil {
		return
	}
	for _, d := range p.deaths {
		if d.certain && !d.spread {
			d.spread = true
			for _, to := range p.peers {
				to.sendDied(d)
			}
		}
	}
}

func (to *peer) sendDied(d *Death) {
	if d.spread && to.id.Job != d.Endpoint.Job() {
		to.send(&wire.Header{Kind: wire.Died, Context: uint64(d.Endpoint)})
		to.process.urge(&to.Conn)
		to.process.insist()
	}
}

func (p *Process) handleDied(e placement.Endpoint) {
	if p.foreign(e.Job()) && p.cardOf(e) != nil && !p.closing.released && p.noteDeath(e, p.deathOf(e), true) {
		p.handleFailures()
	}
}

// remoteGroupFinalized returns an error for a wildcard whose senders are all in other jobs, and have finalized.
func (p *Process) remoteGroupFinalized(op *operation) error {
	if p.contacts == nil || op.Scope == nil || op.Scope.Peers == nil {
		return nil
	}
	for _, e := range op.Scope.Peers.All() {
		if other := p.peers[p.processOf(e)]; other == nil || !p.foreign(e.Job()) || !other.hasFinalized(e) || !other.hasSentAll() {
			return nil
		}
	}
	return fault.New(fault.Other, "all ranks of the remote group have finalized while this call waits for one")
}

// sendsToOtherJobs reports whether another job may yet ask for the body of a message.
// No barrier holds the processes of different jobs together at the end.
func (p *Process) sendsToOtherJobs() bool {
	for _, op := range p.transfers.slots {
		if op != nil && op.role == sending && p.foreign(op.peer.id.Job) && op.peer.lost == nil && !op.peer.hasFinalized(op.Peer) {
			return true
		}
	}
	return false
}

// Settle waits until r's long messages in a context have arrived, also those whose requests were let go.
func (r *Rank) Settle(c Context) error {
	p := r.process
	p.lock()
	defer p.unlock()
	for i := 0; i < len(p.transfers.slots) && p.failure == nil; {
		op := p.transfers.slots[i]
		if op == nil || op.rank != r || op.Context != c {
			i++
		} else if err := p.unmatchable(op); err != nil {
			return err
		} else {
			p.pause()
		}
	}
	return p.failure
}

// Await runs work, which waits for something outside MPI, as an operation that
// reports call what. The context of work ends with ctx or with the process.
func (r *Rank) Await(ctx context.Context, what string, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.process.lifetime, cancel)()
	request := new(Request)
	r.Begin(request, what)
	go func() { r.Complete(request, EmptyStatus, work(ctx)) }()
	_, err := r.process.Wait(request)
	return err
}
