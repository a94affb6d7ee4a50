package launch

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

// leader is the launcher of the first site. Once the other sites have arrived,
// their trees hang under its own, and it runs the job like any launcher.
type leader struct {
	*coupling
	remotes      []*remoteSite // by site
	disconnected func()        // set once the verdict is out
}

// remoteSite is the launcher of another site.
type remoteSite struct {
	*agent.SiteLink
	site    int
	arrived bool
	toTree  func(control.Message) // nil until it is admitted
	done    bool                  // nothing runs there any more
	gone    bool
}

func (d *leader) begin(services job.Services) {
	accept(services, func(conn net.Conn) {
		peer, err := agent.OpenSiteLink(conn)
		if mismatch, ok := errors.AsType[*control.VersionError](err); ok {
			d.l.loop.Post(func() { d.l.fail(failure{1, fmt.Sprintf("site %q: %v", conn.RemoteAddr(), mismatch)}) })
		}
		if err == nil {
			s := &remoteSite{SiteLink: peer}
			d.listen(peer, func(m control.Message) { d.fromSite(s, m) }, func(err error) { d.lost(s, err) })
		}
	})
}

func (d *leader) fromSite(s *remoteSite, m control.Message) {
	switch m := m.(type) {
	case control.Arrival:
		d.arrive(s, m)
		return
	case control.VerdictAck:
		d.leave(s)
		return
	case control.HostFailed:
		if s.arrived && !d.allArrived {
			d.l.fail(failure{m.Status, m.Message})
		}
	case control.Done:
		s.done = true
	}
	if s.toTree != nil {
		s.toTree(m)
	}
}

func (d *leader) arrive(s *remoteSite, m control.Arrival) {
	if m.Site <= leadingSite || m.Site >= len(d.remotes) || d.remotes[m.Site] != nil || d.l.ending.killed {
		s.Send(control.Verdict{Status: 1, Message: "the job has ended, or already has this site"})
		return
	}
	s.site, s.arrived, d.remotes[m.Site] = m.Site, true, s
	if err := d.compareSettings(m); err != nil {
		d.l.fail(failure{1, err.Error()})
		return
	}
	layout := mapping.Placement{Blocks: m.Blocks}
	for _, name := range m.Hosts {
		layout.Hosts = append(layout.Hosts, hostfile.Host{Name: name})
	}
	d.Layouts[m.Site] = layout
	if j := d.l.job; j.Timeout == 0 || m.Timeout > 0 && m.Timeout < j.Timeout {
		j.Timeout = m.Timeout
	}
	if d.l.job.Verbose {
		d.l.printer.Say(d.named(m.Site) + " has arrived")
	}
	d.missing(func(sites []int) {
		if len(sites) == 0 {
			d.admit()
		} else {
			d.tellAll(control.Awaited{Sites: sites})
		}
	})
}

func (d *leader) compareSettings(m control.Arrival) error {
	own := d.sharedSettings()
	for _, entry := range settings.All() {
		if ours, theirs := cmp.Or(own[entry.Name], entry.Default), cmp.Or(m.Settings[entry.Name], entry.Default); ours != theirs {
			return fmt.Errorf("the setting %s must be the same at all sites, but is %s at %s and %s at %s",
				entry.Name, ours, d.named(leadingSite), theirs, d.named(m.Site))
		}
	}
	return nil
}

func (d *leader) missing(then func([]int)) {
	var sites []int
	for site, s := range d.remotes {
		if s == nil && site != leadingSite {
			sites = append(sites, site)
		}
	}
	then(sites)
}

func (d *leader) present() []*remoteSite {
	return slices.DeleteFunc(slices.Clone(d.remotes), func(s *remoteSite) bool { return s == nil || s.gone })
}

func (d *leader) tellAll(m control.Message) {
	for _, s := range d.present() {
		s.Send(m)
	}
}

func (d *leader) admit() {
	l := d.l
	l.job.Placement = d.Combined()
	world, err := l.job.world(l.world.Job())
	if err == nil && l.job.Input >= world.Ranks() {
		err = fmt.Errorf("--stdin: there is no rank %d in a job of %d", l.job.Input, world.Ranks())
	}
	if err != nil {
		l.fail(failure{1, err.Error()})
		return
	}
	l.setWorld(world)
	d.allArrived = true
	firstHost := len(d.Layouts[leadingSite].Hosts)
	for _, s := range d.present() {
		hosts := len(d.Layouts[s.site].Hosts)
		s.Send(control.Admission{FirstHost: firstHost})
		s.toTree = l.root.AttachSite(s.SiteLink, firstHost, hosts)
		firstHost += hosts
	}
	l.connect()
}

func (d *leader) lost(s *remoteSite, err error) {
	if s.arrived && !s.done {
		d.l.fail(failure{1, fmt.Sprintf("lost %s: %v", d.named(s.site), err)})
	}
	if s.toTree != nil {
		s.toTree(control.Done{})
	}
	d.leave(s)
}

func (d *leader) leave(s *remoteSite) {
	if s.gone = true; d.disconnected != nil && len(d.present()) == 0 {
		d.disconnected()
	}
}

func (d *leader) shortenTimeouts() {
	for _, s := range d.present() {
		s.Limit(disconnectWait)
	}
}

// disconnect waits until all have the verdict: any site's gateway may lie on the way to another.
func (d *leader) disconnect(verdict failure, then func()) {
	if verdict.status != 0 && (verdict.message == "" || strings.HasPrefix(verdict.message, "stopped by ")) {
		verdict.message = d.named(leadingSite) + ": " + cmp.Or(verdict.message, "the reader of its output has left")
	}
	d.tellAll(control.Verdict{Status: verdict.status, Message: verdict.message})
	d.disconnected = sync.OnceFunc(then)
	d.l.loop.After(disconnectWait, d.disconnected)
	if len(d.present()) == 0 {
		d.disconnected()
	}
}
