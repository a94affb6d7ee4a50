package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

var (
	rankMapForm = regexp.MustCompile(`^\(vector(,\(\d+,\d+,\d+\))+\)$`)
	rankMapList = regexp.MustCompile(`^\d+(,\d+)*$`)
	rankMapRun  = regexp.MustCompile(`(\d+),(\d+),(\d+)`)
)

func (l *layout) readRankMap(text string) error {
	text = strings.ReplaceAll(text, " ", "")
	if rankMapList.MatchString(text) {
		text = "(vector,(" + strings.ReplaceAll(text, ",", ",1,1),(") + ",1,1))"
	}
	if !rankMapForm.MatchString(text) {
		return fmt.Errorf("%q is not a map such as (vector,(0,2,4)) or 0,0,1", text)
	}
	l.Runs = nil
	for _, match := range rankMapRun.FindAllStringSubmatch(text, -1) {
		first, err1 := strconv.ParseInt(match[1], 10, 31)
		hosts, err2 := parseCount(match[2])
		each, err3 := parseCount(match[3])
		if err1 != nil || err2 != nil || err3 != nil {
			return fmt.Errorf("(%s) is not a first host and two counts", match[0])
		}
		l.Runs = append(l.Runs, mapping.Run{First: int(first), Hosts: hosts, Each: each})
	}
	return nil
}

// placeByFile has a request follow a file that names the host of each rank. The
// request's hosts are those that the user or the allocation has named, if any.
func (p *parser) placeByFile(g *group, request *mapping.Request, firstRank int) error {
	sequence, err := g.sequence, error(nil)
	switch {
	case g.ranksPerProcess > 1:
		err = fmt.Errorf("--map-by %s places single ranks, and does not go with --ranks-per-process", g.layout.source)
	case sequence != nil:
	case p.siteFile != "":
		err = errors.New("--map-by seq does not go with --sites: use --rankfile")
	case g.layout.source == "seq":
		sequence, err = p.readSequence(g, request.Hosts, firstRank)
	default:
		sequence, err = p.readRankFile(g, firstRank, p.finder(g, request.Hosts))
	}
	if err != nil {
		return err
	}
	request.Ranks, request.Hosts, request.PerHost, request.Policy = len(sequence), nil, 0, mapping.Policy{}
	positions := map[string]int{}
	runs := make([]mapping.Run, len(sequence))
	for i, h := range sequence {
		if h = p.asAllocated(h); launch.IsLocal(h) {
			p.localName = cmp.Or(p.localName, h.Name)
			h.Name = p.localName
		}
		if _, seen := positions[h.Name]; !seen {
			positions[h.Name], request.Hosts = len(request.Hosts), append(request.Hosts, h)
		}
		runs[(firstRank+i)%len(runs)] = mapping.Run{First: positions[h.Name], Hosts: 1, Each: 1} // runs count from the job's first process
	}
	request.Runs = runs
	return nil
}

// readRankFile returns the host of each of a program's ranks, and notes their processors.
func (p *parser) readRankFile(g *group, firstRank int, find func(hostfile.RankEntry) (hostfile.Host, error)) (sequence []hostfile.Host, err error) {
	path := g.layout.file
	if path == "" {
		return nil, errors.New("--map-by rankfile needs :file=FILE")
	}
	if p.rankFiles[path] == nil {
		if p.rankFiles[path], err = hostfile.ReadRankFile(path); err != nil {
			return nil, err
		}
	}
	entries, slots := p.rankFiles[path], map[int]string{}
	for rank := firstRank; len(sequence) < cmp.Or(g.ranks, max(len(entries)-firstRank, 1)); rank++ {
		entry, placed := entries[rank]
		if !placed {
			return nil, fmt.Errorf("%s does not place rank %d", path, rank)
		}
		h, err := find(entry)
		if err == nil && entry.Slots != "" {
			slots[rank], err = entry.Slots, cpus.CheckSlots(entry.Slots)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, entry.Line, err)
		}
		sequence = append(sequence, h)
	}
	if g.layout.binding.To != "none" {
		g.layout.binding.ByRank = slots
	}
	return sequence, nil
}

// finder returns a function that looks an entry's host up among the job's.
func (p *parser) finder(g *group, known []hostfile.Host) func(hostfile.RankEntry) (hostfile.Host, error) {
	named := g.hostList != nil || cmp.Or(g.hostFile, p.defaultHostFile) != "" || p.allocation.Hosts != nil
	positions := positionsByName(known)
	return func(entry hostfile.RankEntry) (hostfile.Host, error) {
		entry.Host = p.asAllocated(entry.Host)
		h, found := hostfile.Host{}, positions(entry.Host.Name)
		switch {
		case entry.Host.Name == "" && entry.Relative >= len(known):
			return h, fmt.Errorf("there is no host +n%d: the job has %d", entry.Relative, len(known))
		case entry.Host.Name == "":
			return known[entry.Relative], nil
		case len(found) > 0:
			h = known[found[0]]
			h.User = cmp.Or(entry.Host.User, h.User)
			return h, nil
		case named && !launch.IsLocal(entry.Host):
			return h, fmt.Errorf("%s is not one of the job's hosts", entry.Host.Name)
		}
		return entry.Host, nil
	}
}

// positionsByName returns a function that finds the hosts of a name, or else those that have it without their domain.
func positionsByName(hosts []hostfile.Host) func(name string) []int {
	whole, short := map[string][]int{}, map[string][]int{}
	for i, h := range hosts {
		name := strings.ToLower(h.Name)
		first, _, _ := strings.Cut(name, ".")
		whole[name], short[first] = append(whole[name], i), append(short[first], i)
	}
	return func(name string) []int {
		if name = strings.ToLower(name); whole[name] != nil {
			return whole[name]
		}
		return short[name]
	}
}

// readSequence returns a host for each rank: those of a file's lines, or else the job's, in turn.
func (p *parser) readSequence(g *group, lines []hostfile.Host, firstRank int) (sequence []hostfile.Host, err error) {
	if path := cmp.Or(g.layout.file, g.hostFile, p.defaultHostFile); path != "" {
		if lines, err = hostfile.ReadSequence(path); err != nil {
			return nil, err
		}
	}
	if g.ranks > mapping.MaxProcesses {
		return nil, fmt.Errorf("a job holds at most %d processes", mapping.MaxProcesses)
	}
	for i := range cmp.Or(g.ranks, max(len(lines)-firstRank, 1)) {
		sequence = append(sequence, lines[(firstRank+i)%len(lines)])
	}
	return sequence, nil
}
