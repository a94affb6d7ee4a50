package launch

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/launch/agent"
)

const (
	// leadingSite is the one whose launcher decides for all.
	leadingSite = 0

	launcherService = "launcher"

	// partingWait is how long a job that is ending waits for a site that says nothing.
	partingWait = 5 * time.Second
)

// meeting joins the launcher of a site that was started by itself to the others.
type meeting struct {
	*Sites
	l    *launcher
	role role
	met  bool // all sites have arrived

	ctx      context.Context
	cancel   context.CancelFunc
	mu       sync.Mutex
	services job.Services
}

// role is what differs between the leader and its followers. All of it runs on the loop.
type role interface {
	// begin starts to look for the other sites.
	begin(job.Services)
	// missing passes on, perhaps later, the sites of which nothing is known.
	missing(then func(sites []int))
	// hurry says that the job is being killed.
	hurry()
	// part calls then when the gateways are no longer needed.
	part(verdict failure, then func())
}

func newMeeting(l *launcher) *meeting {
	m := &meeting{Sites: l.job.Sites, l: l}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	if m.Own == leadingSite {
		m.role = &leader{meeting: m, guests: make([]*guest, len(m.Sites.Sites))}
	} else {
		l.follower = &follower{meeting: m}
		m.role = l.follower
	}
	return m
}

// open follows the start of the site's gateways.
func (m *meeting) open() {
	l := m.l
	services, err := m.attach()
	if err != nil {
		l.fail(failure{1, fmt.Sprintf("the launcher cannot reach the gateways of %s: %v", m.named(m.Own), err)})
		return
	}
	m.role.begin(services)
	m.ifStillWaiting(lateNotice, func(sites string) {
		l.printer.Say("waiting for " + sites + l.gateways.linksDown())
	})
	if limit := settings.SiteTimeout.Get(l.job.Settings); limit > 0 {
		m.ifStillWaiting(limit, func(sites string) {
			l.fail(failure{1, fmt.Sprintf("%s did not arrive in %v (see --site-timeout)%s", sites, limit, l.gateways.linksDown())})
		})
	}
}

func (m *meeting) attach() (_ job.Services, err error) {
	values, err := settings.Parse(m.l.job.settingsOf(m.Own))
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	services, err := job.JoinServices(*m.l.gateways.access(), m.Own, values)
	if err == nil {
		m.services = services
	}
	return services, err
}

func (m *meeting) ifStillWaiting(wait time.Duration, then func(sites string)) {
	waiting := func() bool { return !m.met && !m.l.ending.killed }
	m.l.loop.After(wait, func() {
		if !waiting() {
			return
		}
		m.role.missing(func(sites []int) {
			if waiting() && len(sites) > 0 {
				then(m.named(sites...))
			}
		})
	})
}

// accept calls serve, off the loop, with each stream from another launcher.
func accept(services job.Services, serve func(net.Conn)) {
	listener := services.Listen(launcherService)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
}

// listen runs both functions on the loop. A stream may need the whole of
// host-timeout to get round a dead gateway, so it is given twice that.
func (m *meeting) listen(peer *agent.Peer, handle func(control.Message), lost func(error)) {
	peer.Listen(2*settings.HostTimeout.Get(m.l.job.Settings),
		func(message control.Message) { m.l.loop.Post(func() { handle(message) }) },
		func(err error) { m.l.loop.Post(func() { lost(err) }) })
}

// sharedSettings returns those given that must be the same at all sites.
func (m *meeting) sharedSettings() map[string]string {
	given := m.l.job.settingsOf(m.Own)
	for _, entry := range settings.All() {
		if !entry.JobWide() || given[entry.Name] == entry.Default {
			delete(given, entry.Name)
		}
	}
	return given
}

func (m *meeting) close() {
	m.cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.services != nil {
		m.services.Close()
	}
}
