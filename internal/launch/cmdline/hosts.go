package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/navette-mpi/navette/internal/hostfile"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

func (p *parser) readAllocation() (err error) {
	if !p.ignoreSlurm {
		p.allocation, err = hostfile.FromSlurm(p.getenv)
	}
	return err
}

func (p *parser) place(groups ...*group) (mapping.Placement, error) {
	var requests []mapping.Request
	for _, g := range groups {
		hosts, err := p.hostsOf(g)
		if err != nil {
			return mapping.Placement{}, err
		}
		perHost := min(g.perHost, mapping.MaxProcesses)
		if p.perUnit != "" {
			perHost = min(perHost, mapping.MaxProcessesPerHost) * len(p.topology().Units(p.perUnit))
		}
		requests = append(requests, mapping.Request{Ranks: g.ranks, RanksPerProcess: g.ranksPerProcess, Hosts: hosts, PerHost: perHost})
	}
	return mapping.Place(requests, p.policy)
}

func (p *parser) checkInput(ranks int) error {
	if p.Job.Input >= ranks {
		return fmt.Errorf("--stdin: there is no rank %d in a job of %d", p.Job.Input, ranks)
	}
	return nil
}

// topology is this host's. Placement takes the others to be like it.
func (p *parser) topology() cpus.Topology {
	t := cpus.Local()
	if len(p.Job.CPUs) > 0 {
		t.Allowed = p.Job.CPUs
	}
	return t
}

func (p *parser) hostsOf(g *group) (hosts []hostfile.Host, err error) {
	path := g.hostFile
	if g.hostList == nil {
		path = cmp.Or(path, p.defaultHostFile)
	}
	switch {
	case g.elsewhere:
		return g.hostList, nil
	case path != "":
		if hosts, err = p.readHostFile(path); err == nil && g.hostList != nil {
			hosts, err = choose(hosts, g.hostList, path)
		}
	case g.hostList != nil:
		hosts = g.hostList
	case p.allocation != nil:
		hosts = p.allocation
	default:
		name, _ := os.Hostname()
		hosts = []hostfile.Host{{Name: cmp.Or(name, "localhost"), Slots: min(agent.Cores(), len(p.topology().Allowed))}}
	}
	if err != nil {
		return nil, err
	}
	if hosts = p.mergeLocal(hosts); len(hosts) == 0 {
		return nil, errors.New("--nolocal leaves no host")
	}
	return hosts, nil
}

// mergeLocal makes one host of all the names of this machine, or none under --nolocal.
func (p *parser) mergeLocal(hosts []hostfile.Host) (merged []hostfile.Host) {
	first := -1
	for _, h := range hosts {
		switch {
		case !launch.IsLocal(h):
			merged = append(merged, h)
		case p.noLocal:
		case first < 0:
			p.localName = cmp.Or(p.localName, h.Name)
			h.Name, first = p.localName, len(merged)
			merged = append(merged, h)
		default:
			merged[first].Slots = max(merged[first].Slots, 1) + max(h.Slots, 1)
		}
	}
	return merged
}

// readHostFile reads each file once, since it may be a pipe.
func (p *parser) readHostFile(path string) (hosts []hostfile.Host, err error) {
	if p.hostFiles[path] == nil {
		p.hostFiles[path], err = hostfile.ReadFile(path)
	}
	return p.hostFiles[path], err
}

// choose returns the hosts of a file that a list names, with the list's counts where it has any.
func choose(file, list []hostfile.Host, path string) ([]hostfile.Host, error) {
	byName := map[string]hostfile.Host{}
	for _, h := range file {
		byName[h.Name] = h
	}
	var chosen []hostfile.Host
	for _, wanted := range list {
		h, listed := byName[wanted.Name]
		if !listed {
			return nil, fmt.Errorf("host %s is not in %s", wanted.Name, path)
		}
		h.Slots, h.User = cmp.Or(wanted.Slots, h.Slots), cmp.Or(wanted.User, h.User)
		chosen = append(chosen, h)
	}
	return chosen, nil
}
