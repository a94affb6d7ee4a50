package cmdline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
	"github.com/navette-mpi/navette/internal/launch/sitefile"
)

func siteFlags() []flag {
	return []flag{
		{"sites", "FILE", "Couple the clusters that a site file describes into one job.", text(func(p *parser) *string { return &p.siteFile })},
		{"site", "NAME", "Start only this site, and wait for the others.", text(func(p *parser) *string { return &p.site })},
		{"secret-file", "FILE", "Holds the secret that sites share when they start apart.", text(func(p *parser) *string { return &p.secretFile })},
	}
}

// layOutSites gives each site its program and, where they are known, its hosts.
func (p *parser) layOutSites() error {
	sites, err := p.readSites()
	if err != nil {
		return err
	}
	p.Job.Sites = sites
	sequences, err := p.dealAmongSites(sites)
	if err != nil {
		return err
	}
	var ranks int64
	var allocated []hostfile.Host
	for i := range sites.Sites {
		site := &sites.Sites[i]
		started := sites.Own == i || sites.Own == launch.AllSites
		g := p.groupOf(site, sites.Own == i)
		if g.sequence = sequences[i]; g.words[0] == "" && started && p.Action == Run {
			return site.Errorf("it names no program, and the command line gives none")
		}
		if sites.Layouts[i], err = p.placeSite(g, i); err != nil {
			return site.Errorf("%w", err)
		}
		if site.Hosts == nil || sites.Own == i {
			allocated = append(allocated, sites.Layouts[i].Hosts...)
		}
		g.foreign = sites.Own != i && (site.Login.Name != "" || site.Hosts != nil && slices.ContainsFunc(site.Hosts, isElsewhere))
		p.Job.Programs = append(p.Job.Programs, p.siteProgram(g, site, started))
		if ranks += int64(cmp.Or(site.Ranks, sites.Layouts[i].Ranks())); ranks > placement.MaxRanks {
			return site.Errorf("a job holds at most %d ranks", placement.MaxRanks)
		}
	}
	p.Job.Placement = sites.Combined()
	if err := p.settleRemote(allocated); err != nil {
		return err
	}
	if err := checkRanks(sites, p.groups[0].ranks); err != nil || sites.Own != launch.AllSites {
		return err // the other sites say how many ranks they have
	}
	return p.checkInput(int(ranks))
}

func isElsewhere(h hostfile.Host) bool { return !launch.IsLocal(h) }

// checkRanks accepts a count from -n that is the job's, or that of the one site that is started.
func checkRanks(sites *launch.Sites, wanted int) error {
	total, own := 0, -1
	for i, site := range sites.Sites {
		count := cmp.Or(site.Ranks, sites.Layouts[i].Ranks())
		if count == 0 { // its launcher will fill the slots
			for _, h := range site.Hosts {
				count += max(h.Slots, 1) * max(site.RanksPerProcess, 1)
			}
		}
		if total += count; i == sites.Own {
			own = count
		}
	}
	if wanted != 0 && wanted != total && wanted != own {
		return fmt.Errorf("-n is %d, but the site file gives %d ranks: make them agree, or leave out -n", wanted, total)
	}
	return nil
}

func (p *parser) readSites() (*launch.Sites, error) {
	switch g := p.groups[0]; {
	case p.siteFile == "":
		return nil, errors.New("--site needs --sites FILE")
	case len(p.groups) > 1:
		return nil, errors.New("--sites takes one program: the site file gives a site another")
	case g.hostList != nil || g.hostFile != "":
		return nil, errors.New("with --sites, the site file gives the hosts: leave out --hosts and --hostfile")
	}
	file, err := sitefile.Read(p.siteFile)
	if err != nil {
		return nil, err
	}
	sites := &launch.Sites{File: file, Own: launch.AllSites, Layouts: make([]mapping.Placement, len(file.Sites)), Shell: p.remoteShell()}
	if p.site == "" {
		return sites, nil
	}
	if sites.Own, err = file.Find(p.site); err != nil {
		return nil, fmt.Errorf("--site: %w", err)
	}
	if err := file.CheckApart(); err != nil || p.Action == DryRun {
		return sites, err
	}
	path := file.SecretFile
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(p.siteFile), path)
	}
	sites.Secret, err = readSecret(cmp.Or(p.secretFile, path))
	return sites, err
}

func readSecret(path string) ([]byte, error) {
	const shortest, longest, recipe = 16, 64 << 10, "(rm -f FILE; umask 077; head -c 32 /dev/urandom | base64 >FILE)"
	if path == "" {
		return nil, errors.New("sites that start apart need a shared secret: give --secret-file FILE, made by " + recipe)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the secret: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), longest+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the secret: %w", err)
	}
	secret := bytes.Join(bytes.Fields(text), nil)
	if len(secret) < shortest || len(text) > longest {
		return nil, fmt.Errorf("%s must hold a secret of %d characters to %d KiB: make one by %s", path, shortest, longest>>10, recipe)
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o066 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("other users may read or change the secret in %s (mode %04o): make a new one by %s", path, info.Mode().Perm(), recipe)
	}
	digest := sha256.Sum256(secret)
	return digest[:], nil
}

// groupOf lays a site over the command line. The first word is empty if neither names a program.
func (p *parser) groupOf(site *sitefile.Site, own bool) *group {
	g := *p.groups[0]
	g.ranks, g.hostList, g.elsewhere = site.Ranks, site.Hosts, site.Hosts != nil && site.Login.Name != "" && !own
	g.ranksPerProcess = cmp.Or(site.RanksPerProcess, g.ranksPerProcess, 1)
	g.variables.assigned = slices.Concat(g.variables.assigned, site.Environment)
	if site.Directory != "" {
		g.dir, _ = filepath.Abs(site.Directory)
	}
	program, arguments := []string{""}, []string(nil)
	if len(g.words) > 0 {
		g.words = slices.Clone(g.words)
		count := max(countSources(g.words), 1)
		program, arguments = g.words[:count], g.words[count:]
	}
	if site.Program != "" {
		program = []string{site.Program}
	}
	if site.Arguments != nil {
		arguments = site.Arguments
	}
	g.words = slices.Concat(program, arguments)
	return &g
}

func (p *parser) siteProgram(g *group, site *sitefile.Site, started bool) launch.Program {
	program := p.program(g)
	program.Wrapper, program.Architecture = slices.Concat(program.Wrapper, site.Wrapper), site.Architecture
	if !started {
		program.Sources, program.Env = nil, nil
	}
	return program
}

// placeSite returns no hosts for a site whose own launcher will name them.
func (p *parser) placeSite(g *group, site int) (mapping.Placement, error) {
	sites := p.Job.Sites
	allocated := func(s sitefile.Site) bool { return s.Hosts == nil }
	switch {
	case sites.Own == site:
	case sites.Own != launch.AllSites && p.Action == Run:
		return mapping.Placement{}, nil
	case g.hostList != nil:
	case sites.Own == launch.AllSites && p.allocation.System != "" && slices.IndexFunc(sites.Sites, allocated) == site && sites.Sites[site].Login.Name == "":
	case p.Action == DryRun:
		return mapping.Placement{}, nil
	default:
		return mapping.Placement{}, fmt.Errorf("it has no hosts: start it inside its allocation with --site %s", sites.Sites[site].Name)
	}
	p.localName, p.defaultHostFile = "", ""
	return p.place(g)
}
