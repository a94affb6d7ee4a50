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

	// disconnectWait is how long a job that is ending waits for a site that says nothing.
	disconnectWait = 5 * time.Second
)

// A coupling joins the launcher of a site that was started by itself to the others.
type coupling struct {
	*Sites
	l          *launcher
	role       role
	allArrived bool // all sites have arrived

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
	// shortenTimeouts says that the job is being killed.
	shortenTimeouts()
	// disconnect calls then when the gateways are no longer needed.
	disconnect(verdict failure, then func())
}

func newCoupling(l *launcher) *coupling {
	c := &coupling{Sites: l.job.Sites, l: l}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if c.Own == leadingSite {
		c.role = &leader{coupling: c, remotes: make([]*remoteSite, len(c.Sites.Sites))}
	} else {
		l.follower = &follower{coupling: c}
		c.role = l.follower
	}
	return c
}

// open follows the start of the site's gateways.
func (c *coupling) open() {
	l := c.l
	services, err := c.attach()
	if err != nil {
		l.fail(failure{1, fmt.Sprintf("the launcher cannot reach the gateways of %s: %v", c.named(c.Own), err)})
		return
	}
	c.role.begin(services)
	c.ifStillWaiting(lateNotice, func(sites string) {
		l.printer.Say("waiting for " + sites + l.gateways.linksDown())
	})
	if limit := settings.SiteTimeout.Get(l.job.Settings); limit > 0 {
		c.ifStillWaiting(limit, func(sites string) {
			l.fail(failure{1, fmt.Sprintf("%s did not arrive in %v (see --site-timeout)%s", sites, limit, l.gateways.linksDown())})
		})
	}
}

func (c *coupling) attach() (_ job.Services, err error) {
	values, err := settings.Parse(c.l.job.settingsOf(c.Own))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	services, err := job.JoinServices(*c.l.gateways.access(), c.Own, values)
	if err == nil {
		c.services = services
	}
	return services, err
}

func (c *coupling) ifStillWaiting(wait time.Duration, then func(sites string)) {
	waiting := func() bool { return !c.allArrived && !c.l.ending.killed }
	c.l.loop.After(wait, func() {
		if !waiting() {
			return
		}
		c.role.missing(func(sites []int) {
			if waiting() && len(sites) > 0 {
				then(c.named(sites...))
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
func (c *coupling) listen(peer *agent.SiteLink, handle func(control.Message), lost func(error)) {
	peer.Listen(2*settings.HostTimeout.Get(c.l.job.Settings),
		func(message control.Message) { c.l.loop.Post(func() { handle(message) }) },
		func(err error) { c.l.loop.Post(func() { lost(err) }) })
}

// sharedSettings returns those given that must be the same at all sites.
func (c *coupling) sharedSettings() map[string]string {
	given := c.l.job.settingsOf(c.Own)
	for _, entry := range settings.All() {
		if !entry.JobWide() || given[entry.Name] == entry.Default {
			delete(given, entry.Name)
		}
	}
	return given
}

func (c *coupling) close() {
	c.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.services != nil {
		c.services.Close()
	}
}
