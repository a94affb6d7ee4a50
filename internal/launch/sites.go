package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
	"github.com/navette-mpi/navette/internal/launch/sitefile"
)

// AllSites is Sites.Own for a launcher that starts every site.
const AllSites = -1

// Sites is what a site file adds to a job, which then has one program for each site.
type Sites struct {
	*sitefile.File
	Own     int                 // the site that this launcher starts
	Layouts []mapping.Placement // by site; empty where the hosts are not known
	Shell   control.Remote      // reaches hosts outside the allocation
	Secret  []byte              // empty unless sites start apart

	// SiteOfRank, from a rank file, interleaves the sites' processes, which then have one rank each.
	// Without it they follow one another site by site.
	SiteOfRank []int

	firstHost int // the number of the own site's first host in the job
}

func (s *Sites) starts(site int) bool { return s.Own == AllSites || s.Own == site }

// Combined returns the placement of the sites whose hosts are known.
func (s *Sites) Combined() (all mapping.Placement) {
	blocks := make([][]placement.Block, len(s.Layouts))
	for site, layout := range s.Layouts {
		for _, b := range layout.Blocks {
			b.Host, b.Site, b.Program = len(all.Hosts)+b.Host, site, s.Sites[site].Number
			blocks[site] = append(blocks[site], b)
		}
		all.Hosts = append(all.Hosts, layout.Hosts...)
	}
	if s.SiteOfRank == nil {
		all.Blocks = slices.Concat(blocks...)
	}
	for rank, site := range s.SiteOfRank {
		next := &blocks[site][0]
		if rank == 0 || all.Blocks[len(all.Blocks)-1].Host != next.Host {
			all.Blocks = append(all.Blocks, *next)
			all.Blocks[len(all.Blocks)-1].Processes = 0
		}
		all.Blocks[len(all.Blocks)-1].Processes++
		if next.Processes--; next.Processes == 0 {
			blocks[site] = blocks[site][1:]
		}
	}
	return all
}

// behindLogin reports whether this launcher reaches a site through its login host.
func (s *Sites) behindLogin(site int) bool { return s.Own != site && s.Sites[site].Login.Name != "" }

// frontEnd returns the host from which a site's others are reached.
func (s *Sites) frontEnd(site int) control.Target {
	frontEnd := thisHost()
	if login := s.Sites[site].Login; s.behindLogin(site) {
		frontEnd = control.Target{Host: -1, Name: login.Name, User: login.User}
	}
	frontEnd.Site = s.Sites[site].Name
	return frontEnd
}

func (s *Sites) isFrontEnd(site int, h hostfile.Host) bool {
	if !s.behindLogin(site) {
		return IsLocal(h)
	}
	login := s.Sites[site].Login
	return (h.User == "" || h.User == login.User) && (strings.EqualFold(h.Name, login.Name) || strings.EqualFold(h.Name, "localhost"))
}

// remoteOf returns how the hosts of a site are reached.
func (j *Job) remoteOf(site int) control.Remote {
	if s := j.Sites; s.Own != site && s.Sites[site].Hosts != nil {
		return s.Shell
	}
	return j.Remote
}

func (j *Job) treeOfSites() control.Setup {
	s := j.Sites
	if s.Own != AllSites {
		return j.branch(s.Own, s.firstHost)
	}
	tree, firstHost := control.Setup{Self: thisHost()}, 0
	for site, layout := range s.Layouts {
		tree.Branches = append(tree.Branches, j.branch(site, firstHost))
		firstHost += len(layout.Hosts)
	}
	return tree
}

func (j *Job) branch(site, firstHost int) control.Setup {
	s := j.Sites
	branch := control.Setup{Self: s.frontEnd(site), Remote: j.remoteOf(site), CPUs: j.CPUs}
	for i, h := range s.Layouts[site].Hosts {
		if branch.Self.Host >= 0 || branch.Remote.OwnHost || !s.isFrontEnd(site, h) {
			branch.Below = append(branch.Below, control.Target{Host: firstHost + i, Name: h.Name, User: h.User, Site: branch.Self.Site})
		} else if branch.Self.Host = firstHost + i; branch.Self.Here {
			branch.Self.Name = h.Name
		}
	}
	return branch
}

// settingsOf returns the settings that are given for a site, by name.
func (j *Job) settingsOf(site int) map[string]string {
	given := map[string]string{}
	for _, entry := range settings.All() {
		for _, pair := range j.Programs[site].Env {
			if value, found := strings.CutPrefix(pair, entry.Variable()+"="); found && value != "" {
				given[entry.Name] = value
			}
		}
	}
	return given
}

// named lists sites for people, as in `sites "a" and "b"`.
func (s *Sites) named(sites ...int) string {
	var names []string
	for _, site := range sites {
		names = append(names, fmt.Sprintf("%q", s.Plan.Sites[site]))
	}
	last := len(names) - 1
	if last == 0 {
		return "site " + names[0]
	}
	return "sites " + strings.Join(names[:last], ", ") + " and " + names[last]
}
