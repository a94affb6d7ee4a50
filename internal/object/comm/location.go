package comm

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

func (c *Comm) endpointOf(rank int) (placement.Endpoint, error) {
	if err := c.usable(); err != nil {
		return 0, err
	}
	if uint(rank) >= uint(c.peers.Size()) {
		return 0, fault.New(fault.Rank, "there is no rank %d: the communicator's ranks are 0 to %d", rank, c.peers.Size()-1)
	}
	return c.peers.Endpoint(rank), nil
}

// Locate says where a rank runs. Its site and program are numbered as in its own job.
func (c *Comm) Locate(rank int) (host string, site, program int, err error) {
	e, err := c.endpointOf(rank)
	if err != nil {
		return "", 0, 0, err
	}
	if card := c.engine.Process().CardOf(e); card != nil {
		return card.Host.Name, card.Site, card.Program, nil
	}
	m := c.engine.Process().Places()
	block := m.BlockOf(m.ProcessOf(e.Rank()))
	return m.Hosts()[block.Host].Name, block.Site, block.Program, nil
}

// ConnTo is engine.Process.ConnTo for a rank of c.
func (c *Comm) ConnTo(rank int, network string) (*engine.Conn, error) {
	e, err := c.endpointOf(rank)
	if err != nil {
		return nil, err
	}
	return c.engine.Process().ConnTo(e, network)
}

// Path names what carries messages to a rank, and opens the link.
func (c *Comm) Path(rank int) (string, error) {
	switch conn, err := c.ConnTo(rank, ""); {
	case err != nil:
		return "", err
	case c.engine.Process().Model() != nil:
		return "model", nil
	case conn == nil:
		return "process", nil
	default:
		return conn.Network(), nil
	}
}

// Private returns a context of its own to a layer that exchanges messages with
// c's peers through the engine. All ranks call it in the order of c's constructors.
func (c *Comm) Private() (engine.Context, *group.Group, error) {
	id, err := c.nextID()
	return id, c.peers, err
}

// Hops says how far apart two ranks are.
func (c *Comm) Hops(a, b int) (int, error) {
	first, errA := c.endpointOf(a)
	second, errB := c.endpointOf(b)
	if err := cmp.Or(errA, errB); err != nil {
		return 0, err
	}
	if c.SpansJobs() {
		return c.hopsAcrossJobs(first, second), nil
	}
	return hops(c.engine.Process(), first.Rank(), second.Rank()), nil
}

// hops takes world ranks.
func hops(p *engine.Process, a, b int) int {
	if model := p.Model(); model != nil {
		m := model.Machine()
		return m.Hops(m.NodeOf(a), m.NodeOf(b))
	}
	m := p.Map()
	switch here, there := m.BlockOf(m.ProcessOf(a)), m.BlockOf(m.ProcessOf(b)); {
	case here.Site != there.Site:
		return 2
	case here.Host != there.Host:
		return 1
	}
	return 0
}
