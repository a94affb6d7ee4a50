package cmdline

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// readAllocation keeps an error in the list of hosts for a program that needs them.
func (p *parser) readAllocation() error {
	if p.rmk != "user" {
		p.allocation, p.allocationError = hostfile.FromBatch(p.getenv, p.rmk)
		if p.rmk != "" && p.allocation.System == "" {
			return fmt.Errorf("--rmk is %s, but no variable of that system names any hosts: run inside one of its jobs, or give --rmk user", p.rmk)
		}
	}
	// PBS and Grid Engine write whole domain names, where a host may know only its first part.
	own, _ := os.Hostname()
	isOwn := func(h hostfile.Host) bool {
		return strings.HasPrefix(strings.ToLower(h.Name), strings.ToLower(own)+".")
	}
	hosts := p.allocation.Hosts
	if i := slices.IndexFunc(hosts, isOwn); i >= 0 && p.allocation.System != "slurm" && !slices.ContainsFunc(hosts[i+1:], isOwn) {
		hosts[i].Name = own
	}
	p.inAllocation = matcher(hosts)
	return nil
}

// matcher returns a function that gives the name under which hosts has a host: the same name, the
// only one that differs in having or lacking a domain, or another name of this machine.
func matcher(hosts []hostfile.Host) func(hostfile.Host) (string, bool) {
	whole, byShort, local := map[string]string{}, map[string][]string{}, ""
	for _, h := range hosts {
		name := strings.ToLower(h.Name)
		short, _, _ := strings.Cut(name, ".")
		whole[name], byShort[short] = h.Name, append(byShort[short], h.Name)
		if local == "" && launch.IsLocal(h) {
			local = h.Name
		}
	}
	return func(h hostfile.Host) (string, bool) {
		name := strings.ToLower(h.Name)
		short, _, hasDomain := strings.Cut(name, ".")
		switch alike := byShort[short]; {
		case whole[name] != "":
			return whole[name], true
		case len(alike) == 1 && (!hasDomain || whole[short] != ""):
			return alike[0], true
		}
		return local, local != "" && launch.IsLocal(h)
	}
}

// asAllocated gives a host the name that the batch system knows. A site's hosts keep
// theirs, and so do other machines that the user wants reached by ssh.
func (p *parser) asAllocated(h hostfile.Host) hostfile.Host {
	name, found := p.inAllocation(h)
	bySSH := !isBatch(p.launcher) && (p.launcher != "" || len(p.shell) > 0)
	if found && p.siteFile == "" && h.User == "" && h.Port == 0 && (!bySSH || launch.IsLocal(hostfile.Host{Name: name})) {
		h.Name = name
	}
	return h
}

func (p *parser) allAsAllocated(hosts []hostfile.Host) []hostfile.Host {
	hosts = slices.Clone(hosts)
	for i, h := range hosts {
		hosts[i] = p.asAllocated(h)
	}
	return hosts
}
