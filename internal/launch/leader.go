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
	*meeting
	guests []*guest // by site
	parted func()   // set once the verdict is out
}

// guest is the launcher of another site.
type guest struct {
	*agent.Peer
	site    int
	arrived bool
	toTree  func(control.Message) // nil until it is admitted
	done    bool                  // nothing runs there any more
	gone    bool
}

func (d *leader) begin(services job.Services) {
	accept(services, func(conn net.Conn) {
		peer, err := agent.GreetPeer(conn)
		if mismatch, ok := errors.AsType[*control.VersionError](err); ok {
			d.l.loop.Post(func() { d.l.fail(failure{1, fmt.Sprintf("site %q: %v", conn.RemoteAddr(), mismatch)}) })
		}
		if err == nil {
			g := &guest{Peer: peer}
			d.listen(peer, func(m control.Message) { d.fromGuest(g, m) }, func(err error) { d.lost(g, err) })
		}
	})
}

func (d *leader) fromGuest(g *guest, m control.Message) {
	switch m := m.(type) {
	case control.Arrival:
		d.arrive(g, m)
		return
	case control.Farewell:
		d.leave(g)
		return
	case control.HostFailed:
		if g.arrived && !d.met {
			d.l.fail(failure{m.Status, m.Message})
		}
	case control.Done:
		g.done = true
	}
	if g.toTree != nil {
		g.toTree(m)
	}
}

func (d *leader) arrive(g *guest, m control.Arrival) {
	if m.Site <= leadingSite || m.Site >= len(d.guests) || d.guests[m.Site] != nil || d.l.ending.killed {
		g.Send(control.Verdict{Status: 1, Message: "the job has ended, or already has this site"})
		return
	}
	g.site, g.arrived, d.guests[m.Site] = m.Site, true, g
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
	for site, g := range d.guests {
		if g == nil && site != leadingSite {
			sites = append(sites, site)
		}
	}
	then(sites)
}

func (d *leader) present() []*guest {
	return slices.DeleteFunc(slices.Clone(d.guests), func(g *guest) bool { return g == nil || g.gone })
}

func (d *leader) tellAll(m control.Message) {
	for _, g := range d.present() {
		g.Send(m)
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
	d.met = true
	firstHost := len(d.Layouts[leadingSite].Hosts)
	for _, g := range d.present() {
		hosts := len(d.Layouts[g.site].Hosts)
		g.Send(control.Admission{FirstHost: firstHost})
		g.toTree = l.root.AttachSite(g.Peer, firstHost, hosts)
		firstHost += hosts
	}
	l.connect()
}

func (d *leader) lost(g *guest, err error) {
	if g.arrived && !g.done {
		d.l.fail(failure{1, fmt.Sprintf("lost %s: %v", d.named(g.site), err)})
	}
	if g.toTree != nil {
		g.toTree(control.Done{})
	}
	d.leave(g)
}

func (d *leader) leave(g *guest) {
	if g.gone = true; d.parted != nil && len(d.present()) == 0 {
		d.parted()
	}
}

func (d *leader) hurry() {
	for _, g := range d.present() {
		g.Limit(partingWait)
	}
}

// part waits until all have the verdict: any site's gateway may lie on the way to another.
func (d *leader) part(verdict failure, then func()) {
	if verdict.status != 0 && (verdict.message == "" || strings.HasPrefix(verdict.message, "stopped by ")) {
		verdict.message = d.named(leadingSite) + ": " + cmp.Or(verdict.message, "the reader of its output has left")
	}
	d.tellAll(control.Verdict{Status: verdict.status, Message: verdict.message})
	d.parted = sync.OnceFunc(then)
	d.l.loop.After(partingWait, d.parted)
	if len(d.present()) == 0 {
		d.parted()
	}
}
