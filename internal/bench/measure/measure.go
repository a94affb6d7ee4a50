// Package measure times the machine that a job runs on, and describes it as a model.
package measure

import (
	"cmp"
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/mpi"
)

// A host has some of the job's ranks.
type host struct {
	name  string
	site  int
	ranks []int
}

func hostsOf(world *mpi.Comm) (hosts []*host, err error) {
	for rank := range world.Size() {
		where, err := world.Location(rank)
		if err != nil {
			return nil, err
		}
		at := len(hosts) - 1
		for at >= 0 && (hosts[at].name != where.Host || hosts[at].site != where.Site) {
			at--
		}
		if at < 0 {
			at, hosts = len(hosts), append(hosts, &host{name: where.Host, site: where.Site})
		}
		hosts[at].ranks = append(hosts[at].ranks, rank)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return a.site - b.site })
	return hosts, nil
}

// Machine is called by all ranks. It times one pair of ranks within a host, one between hosts and one between
// sites, and takes all others to be alike. A node gets as many cores as any host has ranks.
func Machine(world *mpi.Comm, name string) (machine.Description, error) {
	hosts, err := hostsOf(world)
	if err != nil || world.Size() < 2 {
		return machine.Description{}, cmp.Or(err, errors.New(
			"measuring needs two ranks or more, placed as your jobs are, as in: navette run --hosts a:8,b:8 navette bench model FILE"))
	}
	perSite, names := make([]int, hosts[len(hosts)-1].site+1), []string(nil)
	for _, h := range hosts {
		perSite[h.site], names = perSite[h.site]+1, append(names, h.name)
	}
	fullest := slices.MaxFunc(hosts, func(a, b *host) int { return len(a.ranks) - len(b.ranks) })
	s := &survey{world: world, Description: machine.Flat(name, slices.Max(perSite), len(fullest.ranks))}
	const mostNames = 1024 // which a model file has room for
	if len(names) <= mostNames {
		s.Hosts = names
	}
	if s.Cores > 1 {
		err = s.measureNode(fullest.ranks)
	}
	for i := 1; i < len(hosts) && err == nil; i++ {
		if hosts[i].site == hosts[i-1].site {
			err = s.measureNetwork(hosts[i-1].ranks[0], hosts[i].ranks[0])
			break
		}
	}
	if len(perSite) > 1 && err == nil {
		err = s.measureSites(hosts[0].ranks[0], hosts[len(hosts)-1].ranks[0], perSite)
	}
	if err != nil {
		return s.Description, err
	}
	return s.Description, s.Check()
}

// A survey fills in a description from near to far. Each distance adds to what the nearer ones explain.
type survey struct {
	machine.Description
	world *mpi.Comm
}

func (s *survey) measureNode(ranks []int) error {
	p, err := timePath(s.world, ranks[0], ranks[1], false)
	if err != nil {
		return err
	}
	s.SendOverhead, s.ReceiveOverhead, s.EagerLimit = p.Send, max(p.Receive, machine.Nanosecond), p.EagerLimit
	s.Memory.Latency, s.CoreBandwidth = max(p.OneWay-p.Send-p.Receive, 0), p.Wire.Bandwidth
	together, err := timeAllPairs(s.world, ranks)
	s.Memory.Bandwidth = max(together, s.CoreBandwidth)
	return err
}

func (s *survey) measureNetwork(a, b int) error {
	p, err := timePath(s.world, a, b, true)
	s.setDevice(p)
	s.Injection = p.Wire
	s.Injection.Latency = s.unexplained(p) / 2
	return err
}

func (s *survey) measureSites(a, b int, perSite []int) error {
	p, err := timePath(s.world, a, b, true)
	if slices.Max(perSite) == 1 {
		s.setDevice(p)
	}
	p.Wire.Latency = s.unexplained(p)
	s.Sites, s.EagerLimit = &machine.Sites{Nodes: perSite, Link: p.Wire}, p.EagerLimit
	return err
}

func (s *survey) setDevice(p path) {
	s.InjectionSendOverhead, s.InjectionReceiveOverhead = max(p.Send-s.SendOverhead, 0), max(p.Receive-s.ReceiveOverhead, 0)
	s.EagerLimit, s.SendBandwidth, s.ReceiveBandwidth = p.EagerLimit, p.SendBandwidth, p.ReceiveBandwidth
}

// unexplained returns the part of a latency between nodes that the description lacks so far.
func (s *survey) unexplained(p path) machine.Time {
	return max(p.OneWay-s.SendOverhead-s.ReceiveOverhead-s.InjectionSendOverhead-s.InjectionReceiveOverhead-2*s.Injection.Latency, 0)
}
