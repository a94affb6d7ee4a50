package cmdline

import (
	"errors"
	"fmt"

	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// dealAmongSites reads the job's rank file, if it has one, and returns the host of each rank of each
// site. The file's +nK counts the hosts of all sites in order.
func (p *parser) dealAmongSites(sites *launch.Sites) (sequences [][]hostfile.Host, err error) {
	g, sequences := p.groups[0], make([][]hostfile.Host, len(sites.Sites))
	if g.layout.source != "rankfile" {
		return sequences, nil
	}
	var known []hostfile.Host
	var siteOf []int
	for i, site := range sites.Sites {
		if site.Hosts == nil || sites.Own != launch.AllSites {
			return nil, errors.New("a rank file places ranks across sites only if one launcher starts them all, and each lists its hosts")
		}
		for _, h := range site.Hosts {
			known, siteOf = append(known, h), append(siteOf, i)
		}
	}
	find := finderAmongSites(known)
	_, err = p.readRankFile(g, 0, func(entry hostfile.RankEntry) (hostfile.Host, error) {
		at, err := find(entry)
		if err == nil {
			sites.SiteOfRank, sequences[siteOf[at]] = append(sites.SiteOfRank, siteOf[at]), append(sequences[siteOf[at]], known[at])
		}
		return known[at], err
	})
	for i := 0; err == nil && i < len(sequences); i++ {
		switch site, placed := &sites.Sites[i], len(sequences[i]); {
		case placed == 0:
			err = site.Errorf("%s places no rank there", g.layout.file)
		case site.Ranks != 0 && site.Ranks != placed:
			err = site.Errorf("it has %d ranks, but %s places %d there", site.Ranks, g.layout.file, placed)
		}
	}
	return sequences, err
}

// finderAmongSites returns a function that gives the position of an entry's host.
func finderAmongSites(known []hostfile.Host) func(hostfile.RankEntry) (int, error) {
	positions := positionsByName(known)
	return func(entry hostfile.RankEntry) (int, error) {
		switch found := positions(entry.Host.Name); {
		case entry.Host.Name == "" && entry.Relative >= len(known):
			return 0, fmt.Errorf("there is no host +n%d: the job has %d", entry.Relative, len(known))
		case entry.Host.Name == "":
			return entry.Relative, nil
		case len(found) == 0:
			return 0, fmt.Errorf("%s is not one of the job's hosts", entry.Host.Name)
		case len(found) > 1:
			return 0, fmt.Errorf("several sites have a host %s: write +n%d or +n%d", entry.Host.Name, found[0], found[1])
		default:
			return found[0], nil
		}
	}
}
