package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

func (p *parser) place(groups ...*group) (mapping.Placement, error) {
	var requests []mapping.Request
	firstRank := 0
	for _, g := range groups {
		request, err := p.request(g)
		if err == nil && g.layout.source != "" {
			err = p.placeByFile(g, &request, firstRank)
			if slices.ContainsFunc(requests, func(r mapping.Request) bool { return r.Ranks == 0 || r.RanksPerProcess > 1 || r.Soft != nil }) {
				err = errors.New("a file can place a program only after programs that have a plain -n")
			}
		}
		if err != nil {
			return mapping.Placement{}, err
		}
		requests, firstRank = append(requests, request), min(firstRank+min(request.Ranks, mapping.MaxProcesses), mapping.MaxProcesses)
	}
	return mapping.Place(requests)
}

func (p *parser) request(g *group) (mapping.Request, error) {
	hosts, err := p.hostsOf(g)
	if order := g.layout.orderOfHosts; order != "" {
		sign := map[string]int{"ascending": 1, "descending": -1}[order]
		hosts = slices.SortedStableFunc(slices.Values(hosts), func(a, b hostfile.Host) int { return sign * cmp.Compare(a.Slots, b.Slots) })
	}
	perHost := min(cmp.Or(g.layout.perUnit, g.perHost), mapping.MaxProcesses)
	if level := g.layout.perLevel; level != "" {
		perHost = min(perHost, mapping.MaxProcessesPerHost) * len(topology(g).Units(level))
	}
	request := mapping.Request{Ranks: g.ranks, RanksPerProcess: g.ranksPerProcess, Hosts: hosts, PerHost: perHost, Policy: g.layout.Policy}
	if list := g.keys["soft"]; list != "" {
		request.Soft = func(most int) (int, error) { return dynamic.Soft(list, most) }
	}
	return request, err
}

func (p *parser) checkInput(ranks int) error {
	if p.Job.Input >= ranks {
		return fmt.Errorf("--stdin: there is no rank %d in a job of %d", p.Job.Input, ranks)
	}
	return nil
}

// topology is this host's. Placement takes the others to be like it.
func topology(g *group) cpus.Topology {
	t := cpus.Local()
	if chosen := g.layout.binding.CPUs; len(chosen) > 0 {
		t.Allowed = chosen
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
		hosts, err = p.readHostFile(path)
		if hosts = p.allAsAllocated(hosts); err == nil && g.hostList != nil {
			hosts, err = choose(hosts, p.allAsAllocated(g.hostList), path)
		}
	case g.hostList != nil:
		hosts = p.allAsAllocated(g.hostList)
	case p.allocation.System != "":
		hosts, err = p.allocation.Hosts, p.allocationError
	default:
		name, _ := os.Hostname()
		slots := min(agent.Cores(), len(topology(g).Allowed))
		if list, _ := cpus.ParseSet(g.layout.processors); len(list) > 0 {
			slots = min(slots, len(list))
		}
		hosts = []hostfile.Host{{Name: cmp.Or(name, "localhost"), Slots: max(slots/max(g.layout.width, 1), 1)}}
	}
	if err != nil {
		return nil, err
	}
	if hosts = p.mergeLocal(hosts, g.layout.noLocal); len(hosts) == 0 {
		return nil, errors.New("--nolocal leaves no host")
	}
	return hosts, nil
}

// mergeLocal makes one host of all the names of this machine, or none under --nolocal.
func (p *parser) mergeLocal(hosts []hostfile.Host, noLocal bool) (merged []hostfile.Host) {
	first := -1
	for _, h := range hosts {
		switch {
		case !launch.IsLocal(h):
			merged = append(merged, h)
		case noLocal:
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
