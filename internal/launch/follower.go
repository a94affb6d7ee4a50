package launch

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/launch/agent"
)

// probeWait is how long a site that is there may take to show it.
const probeWait = 2 * time.Second

// follower is the launcher of a site other than the first. It builds its own
// programs and prints its own output, and leaves all decisions to the leader.
type follower struct {
	*coupling
	services     job.Services
	leader       *agent.SiteLink // nil until reached, and once lost
	awaited      []int           // as the leader last said
	treeDone     bool
	hasVerdict   bool   // the verdict has come
	told         bool   // the leader knows why this site ends the job
	disconnected func() // set while it waits for the leader to hang up
}

func (f *follower) begin(services job.Services) {
	f.services = services
	accept(services, func(probe net.Conn) { probe.Close() })
	go func() {
		conn, err := services.Dial(f.ctx, leadingSite, launcherService)
		var peer *agent.SiteLink
		if err == nil {
			peer, err = agent.OpenSiteLink(conn)
		}
		f.l.loop.Post(func() {
			if err != nil {
				f.l.fail(failure{1, fmt.Sprintf("cannot join %s: %v", f.named(leadingSite), err)})
			} else if !f.l.ending.killed {
				f.arrive(peer)
			}
		})
	}()
}

func (f *follower) arrive(leader *agent.SiteLink) {
	layout := f.Layouts[f.Own]
	arrival := control.Arrival{Site: f.Own, Blocks: layout.Blocks, Settings: f.sharedSettings(), Timeout: f.l.job.Timeout}
	for _, h := range layout.Hosts {
		arrival.Hosts = append(arrival.Hosts, h.Name)
	}
	f.leader = leader
	f.listen(leader, f.fromLeader, f.lost)
	leader.Send(arrival)
}

// missing calls on every other site, unless the leader has said who is there.
func (f *follower) missing(then func([]int)) {
	if f.awaited != nil {
		then(f.awaited)
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(f.ctx, probeWait)
		defer cancel()
		answered := make([]bool, len(f.Plan.Sites))
		var probes sync.WaitGroup
		for site := range answered {
			if answered[site] = site == f.Own; answered[site] || site == leadingSite {
				continue
			}
			probes.Go(func() {
				if conn, err := f.services.Dial(ctx, site, launcherService); err == nil {
					answered[site] = true
					conn.Close()
				}
			})
		}
		probes.Wait()
		var sites []int
		for site := range answered {
			if !answered[site] {
				sites = append(sites, site)
			}
		}
		f.l.loop.Post(func() {
			if f.awaited != nil {
				sites = f.awaited
			}
			then(sites)
		})
	}()
}

func (f *follower) send(m control.Message) {
	if f.leader != nil {
		f.leader.Send(m)
	}
}

func (f *follower) fromLeader(m control.Message) {
	l := f.l
	switch m := m.(type) {
	case control.Awaited:
		f.awaited = m.Sites
	case control.Admission:
		if f.allArrived, f.firstHost = true, m.FirstHost; !l.ending.killed {
			l.root.Deliver(l.job.tree())
		}
	case control.Start:
		f.start(m)
	case control.Spawn:
		l.started = true
		l.root.Deliver(m)
	case control.Signal:
		l.signal(m.Name)
	case control.Verdict:
		f.hasVerdict = true
		l.ending.setCause(failure{m.Status, m.Message})
		l.kill()
		f.send(control.VerdictAck{})
		f.checkFinished()
	default:
		l.root.Deliver(m)
	}
}

func (f *follower) start(m control.Start) {
	l := f.l
	world, err := placement.New(m.Welcome.Job, m.Welcome.Blocks, m.Welcome.Hosts)
	if err != nil {
		l.fail(failure{1, err.Error()})
		return
	}
	l.setWorld(world)
	m.Programs, m.Welcome.Relay = l.programs, l.gateways.access()
	l.root.Deliver(m)
}

func (f *follower) fromTree(m control.Message) {
	switch m := m.(type) {
	case control.Output:
		if !f.GatherOutput {
			f.l.print(m)
			return
		}
		if m.Confirm && f.leader == nil {
			f.l.toHostOf(m.Stream.Process, control.Printed{Stream: m.Stream})
		}
	case control.Notice:
		f.l.printer.Say(m.Text)
		return
	case control.Get:
		f.l.sendFile(m.Key, f.l.root)
		return
	case control.Done:
		f.treeDone = true
		defer f.checkFinished()
	}
	f.send(m)
}

func (f *follower) checkFinished() {
	if f.treeDone && (f.hasVerdict || f.leader == nil) && !f.l.ending.finished {
		f.l.finish()
	}
}

func (f *follower) lost(err error) {
	f.leader = nil
	f.l.ending.setCause(failure{1, fmt.Sprintf("lost %s: %v", f.named(leadingSite), err)})
	f.l.kill()
	f.checkFinished()
	if f.disconnected != nil {
		f.disconnected()
	}
}

// signalled reports whether it has dealt with a signal.
func (f *follower) signalled(name string) bool {
	switch name {
	case "SIGTSTP":
		f.l.printer.Say("only the launcher of " + f.named(leadingSite) + " can suspend the job")
		return true
	case "SIGCONT", "SIGPIPE":
		return true
	case "SIGINT":
		if f.l.started && f.leader != nil {
			return f.interrupt()
		}
		fallthrough
	case "SIGHUP", "SIGQUIT":
		f.tell(failure{signalStatus(name), "stopped by " + name})
		return false
	}
	if !f.l.started || f.leader == nil {
		return false
	}
	f.send(control.Signal{Name: name})
	return true
}

// interrupt leaves the first Ctrl-C to the leader. The second ends this site too, whether or not the leader hears.
func (f *follower) interrupt() (first bool) {
	first = !f.l.ending.interrupted
	f.l.ending.interrupted, f.told = true, f.told || !first
	f.send(control.Interrupted{Message: f.named(f.Own) + ": stopped by SIGINT", Again: !first})
	return first
}

func (f *follower) tell(cause failure) {
	if !f.told && !f.hasVerdict {
		f.told = true
		if cause.message == "" {
			cause.message = "the reader of its output has left"
		}
		f.send(control.HostFailed{Status: cause.status, Message: f.named(f.Own) + ": " + cause.message})
	}
}

func (f *follower) shortenTimeouts() {
	f.tell(f.l.ending.verdict())
	if f.leader != nil {
		f.leader.Limit(disconnectWait)
	}
}

// disconnect keeps the gateways until the leader hangs up, since the verdict may pass through them.
func (f *follower) disconnect(_ failure, then func()) {
	f.disconnected = sync.OnceFunc(then)
	f.l.loop.After(disconnectWait, f.disconnected)
	if f.leader == nil {
		f.disconnected()
	}
}
