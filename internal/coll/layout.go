package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// Level says what separates the members of a subgroup.
type Level uint8

// The levels, from near to far.
const (
	InProcess Level = iota
	InHost
	InSite
	AcrossSites
	levels
)

func (t Level) String() string {
	return [levels]string{"in a process", "in a host", "in a site", "across sites"}[t]
}

// A layout sorts the ranks of a group so that each process, host and site is a run of
// consecutive positions. They keep the order in which they first appear, so that sorting
// moves as little as it can. A layout is immutable, and shared within a process. Unless the
// group is irregular, its size follows the number of hosts at most.
type layout struct {
	group *group.Group
	where *placement.Map // nil if the ranks are of several jobs
	size  int

	order    *series // rank by position; nil if ranks are sorted already
	position []int32 // the inverse, if order has too many runs to search

	// Where each process, host and site starts, and the last one ends. A nil
	// series means that each holds one rank.
	starts [levels - 1]*series

	hosts, smallestHost, largestHost int // the last two in ranks
}

// hostRanks is the part of a group that runs on one host.
type hostRanks struct {
	site     int // by first appearance
	ranks    series
	threaded bool // some of its processes host several ranks
}

func newLayout(g *group.Group, where *placement.Map) *layout {
	l := &layout{group: g, size: g.Size(), hosts: g.Size(), smallestHost: 1, largestHost: 1}
	if !g.AllOf(where.Job()) {
		// Ranks of several jobs hold different maps, and can agree on none of them.
		l.starts[InSite] = l.whole()
		return l
	}
	hosts := hostsOf(g, where)
	slices.SortStableFunc(hosts, func(a, b hostRanks) int { return a.site - b.site })
	l.where, l.order, l.hosts, l.smallestHost = where, new(series), len(hosts), l.size
	l.starts = [...]*series{{}, {}, {}}
	for i := range hosts {
		host, position := &hosts[i], l.order.length
		l.smallestHost, l.largestHost = min(l.smallestHost, host.ranks.length), max(l.largestHost, host.ranks.length)
		if l.starts[InHost].add(position, 0, 1); i == 0 || host.site != hosts[i-1].site {
			l.starts[InSite].add(position, 0, 1)
		}
		if host.threaded {
			l.addProcesses(&host.ranks)
		} else {
			l.starts[InProcess].add(position, 1, host.ranks.length)
			l.order.addAll(&host.ranks)
		}
	}
	for level, starts := range l.starts {
		starts.add(l.size, 0, 1)
		l.starts[level] = starts.orNil()
	}
	const fewRuns = 32
	if l.order = l.order.orNil(); l.order != nil && len(l.order.runs) > 2*l.hosts+fewRuns {
		l.position = make([]int32, l.size)
		for position, rank := range l.order.all() {
			l.position[rank] = int32(position)
		}
	}
	return l
}

// hostsOf takes one step for each part of a run of the group that lies in one block of the map.
func hostsOf(g *group.Group, where *placement.Map) (hosts []hostRanks) {
	places, sites := map[int]int{}, map[int]int{}
	for rank, run := range g.Runs() {
		for done := 0; done < run.Count; {
			world := run.At(done).Rank()
			first, count, block := where.SpanOf(world)
			within := (first+count-1-world)/run.Stride + 1
			if run.Stride < 0 {
				within = (first-world)/run.Stride + 1
			}
			within = min(within, run.Count-done)
			place := numberOf(places, block.Host)
			if place == len(hosts) {
				hosts = append(hosts, hostRanks{site: numberOf(sites, block.Site)})
			}
			hosts[place].ranks.add(rank+done, 1, within)
			hosts[place].threaded = hosts[place].threaded || block.RanksPerProcess > 1
			done += within
		}
	}
	return hosts
}

// numberOf numbers ids by their first appearance.
func numberOf(numbers map[int]int, id int) int {
	number, seen := numbers[id]
	if !seen {
		number = len(numbers)
		numbers[id] = number
	}
	return number
}

// addProcesses gives positions to the ranks of a host, process by process.
func (l *layout) addProcesses(ranks *series) {
	var processes []series
	numbers := map[int]int{}
	first, count, number := 0, 0, 0 // the latest process: its world ranks, and its place
	for _, rank := range ranks.all() {
		if world := l.group.Endpoint(rank).Rank(); world < first || world-first >= count {
			first, count = l.where.RanksOf(l.where.ProcessOf(world))
			if number = numberOf(numbers, first); number == len(processes) {
				processes = append(processes, series{})
			}
		}
		processes[number].add(rank, 0, 1)
	}
	for i := range processes {
		l.starts[InProcess].add(l.order.length, 0, 1)
		l.order.addAll(&processes[i])
	}
}

// whole returns the starts of one cluster that holds all ranks.
func (l *layout) whole() *series {
	s := new(series)
	s.add(0, l.size, 2)
	return s
}

// flattened returns a layout with one level, as far apart as any two of l's ranks.
func (l *layout) flattened() *layout {
	flat := &layout{group: l.group, where: l.where, size: l.size}
	for level := l.widest(); level < AcrossSites; level++ {
		flat.starts[level] = l.whole()
	}
	return flat
}

func (l *layout) positionOf(rank int) int {
	switch {
	case l.order == nil:
		return rank
	case l.position == nil:
		return l.order.index(rank)
	}
	return int(l.position[rank])
}

// clusterAt returns the positions that a subgroup of the given level stands for.
func (l *layout) clusterAt(level Level, position int) (from, to int) {
	if level == AcrossSites {
		return 0, l.size
	}
	starts := l.starts[level]
	i := starts.floor(position)
	return starts.at(i), starts.at(i + 1)
}

// subgroupsOf returns the subgroups in which a rank's clusters take part, from near to
// far. Subgroups of one are left out, unless the group has only one rank.
func (l *layout) subgroupsOf(rank int) []subgroup {
	var subgroups []subgroup
	position := l.positionOf(rank)
	for level := range levels {
		var t subgroup
		if l.fillSubgroup(&t, level, position); t.size > 1 || l.size == 1 && level == InProcess {
			subgroups = append(subgroups, t)
		}
	}
	return subgroups
}

// nearestSubgroup makes t the first of a rank's subgroups, unless the rank is alone.
func (l *layout) nearestSubgroup(t *subgroup, rank int) bool {
	position := l.positionOf(rank)
	for level := range levels {
		if l.fillSubgroup(t, level, position); t.size > 1 {
			return true
		}
	}
	return false
}

func (l *layout) fillSubgroup(t *subgroup, level Level, position int) {
	var members *series
	if level > InProcess {
		members = l.starts[level-1]
	}
	l.divideCluster(t, level, members, position)
}

// divideCluster makes t a position's cluster at a level, whose members start where a series says.
func (l *layout) divideCluster(t *subgroup, level Level, members *series, position int) {
	from, to := l.clusterAt(level, position)
	first := members.floor(from)
	*t = subgroup{
		level: level, size: members.floor(to) - first, me: members.floor(position) - first,
		first: first, starts: members, order: l.order, rootRank: l.order.at(from),
	}
	if level == InHost && l.where != nil {
		t.oversubscribed = l.where.HostOversubscribed(l.where.HostOf(l.where.ProcessOf(l.group.Endpoint(t.rootRank).Rank())))
	}
}

// widest returns what separates the farthest ranks.
func (l *layout) widest() Level {
	subgroups := l.subgroupsOf(0)
	return subgroups[len(subgroups)-1].level
}

// nested reports whether the ranks lie on several hosts, of which some have several.
func (l *layout) nested() bool { return l.hosts > 1 && l.largestHost > 1 }

// byHost returns two levels for a nested layout: all the ranks of a rank's host, and all hosts.
func (l *layout) byHost(rank int) (host, hosts subgroup) {
	position := l.positionOf(rank)
	l.divideCluster(&host, InHost, nil, position)
	l.divideCluster(&hosts, AcrossSites, l.starts[InHost], position)
	hosts.level = l.widest()
	return host, hosts
}
