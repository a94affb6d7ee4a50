package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// child is the agent of another host.
type child struct {
	agent     *Agent
	setup     control.Setup
	hosts     []int // its own and those below
	shell     *shell
	callbacks *callbacks // until it has called, if it is to
	called    atomic.Bool
	link      *link // nil until the agent has greeted
	backlog   []control.Message
	timer     *time.Timer // that bounds the start
	done      bool        // it has said Done, or has been given up
	hungUp    bool
	gone      bool
}

// startChildren splits the hosts below into at most Fanout runs, each led by its
// first. A batch system starts them all from here.
func (a *Agent) startChildren() {
	var children []*child
	add := func(setup control.Setup) {
		children = append(children, &child{agent: a, setup: setup, hosts: hostsOf(setup)})
	}
	for _, branch := range a.setup.Branches {
		add(branch)
	}
	below, remote := a.setup.Below, a.setup.Remote
	parts := len(below)
	if remote.Batch == "" {
		parts = min(parts, remote.Fanout)
	}
	for i := range parts {
		run := below[i*len(below)/parts : (i+1)*len(below)/parts]
		setup := a.setup
		setup.Self, setup.Below, setup.Branches = run[0], run[1:], nil
		add(setup)
	}
	if calling := children[len(a.setup.Branches):]; remote.Batch.CallsBack() && len(calling) > 0 {
		if err := a.startCallbacks(calling); err != nil {
			calling[0].report(err)
			return
		}
		children = children[:len(a.setup.Branches)]
	}
	for _, c := range children {
		env, _ := batchEnvironment(c.setup.Remote.Batch, os.Environ())
		if c.setup.Self.Here {
			env = nil
		}
		_, stdout, err := startShell(shellCommand(c.setup.Remote, c.setup.Self), env, c)
		if err != nil {
			c.report(err)
			return
		}
		a.children = append(a.children, c)
		go c.connect(stdout)
	}
}

func (c *child) restartTimer() {
	limit := c.setup.Remote.StartTimeout
	if limit == 0 {
		return
	}
	c.timer = time.AfterFunc(limit, func() {
		c.agent.post(func() {
			if c.link == nil {
				c.giveUp(fmt.Errorf("no answer in %v (see --start-timeout)", limit))
			}
		})
	})
}

func (c *child) stopTimer() {
	if c.timer != nil {
		c.timer.Stop()
	}
}

// connect brings the agent up and then reads its messages.
func (c *child) connect(stdout *os.File) {
	defer stdout.Close()
	a := c.agent
	err := c.bootstrap(stdout)
	if err == nil {
		err = c.follow(stdout, c.shell.stdin)
	}
	if errors.Is(err, errHungUp) {
		c.shell.await(time.Now().Add(settleTime)) // for what it has to say
	}
	a.post(func() { c.giveUp(err) })
}

// follow reads the messages of an agent that has greeted.
func (c *child) follow(r io.Reader, w io.WriteCloser) error {
	a, l := c.agent, newLink(r, w)
	a.post(func() { c.linked(l) })
	_ = l.receive(func(m control.Message) { a.post(func() { c.fromChild(m) }) })
	return errHungUp
}

// stopWaiting ends the start, for good or ill.
func (c *child) stopWaiting() {
	c.stopTimer()
	if c.callbacks != nil {
		c.callbacks.countDown()
		c.callbacks = nil
	}
}

var errHungUp = errors.New("the connection closed")

func (c *child) linked(l *link) {
	c.link = l
	c.stopWaiting()
	if c.done {
		l.close()
		return
	}
	if len(c.shell.children) == 1 {
		c.shell.output.reset()
	}
	l.watch(c.setup.Remote.HostTimeout, func(err error) { c.agent.post(func() { c.giveUp(err) }) })
	l.send(c.setup)
	for _, m := range c.backlog {
		l.send(m)
	}
}

func (c *child) fromChild(m control.Message) {
	if c.done {
		return
	}
	if _, c.done = m.(control.Done); !c.done {
		c.agent.fromBelow(m, c.link)
		return
	}
	c.dismiss(4 * settleTime) // while it removes its files
}

// dismiss hangs up and gives the shell some time to end.
func (c *child) dismiss(patience time.Duration) {
	c.hangUp()
	go func() {
		c.await(time.Now().Add(patience))
		c.agent.post(func() { c.gone = true })
	}()
}

func (c *child) send(m control.Message) {
	if start, ok := m.(control.Start); ok && start.BySite {
		m = c.withOwnPrograms(start)
	}
	if c.link == nil {
		c.backlog = append(c.backlog, m)
	} else {
		c.link.send(m)
	}
}

// withOwnPrograms keeps the arguments and variables of other sites from this child.
func (c *child) withOwnPrograms(start control.Start) control.Start {
	own := make([]control.Program, len(start.Programs))
	for _, b := range start.Welcome.Blocks {
		if start.Welcome.Hosts[b.Host].Site == c.setup.Self.Site {
			own[b.Site] = start.Programs[b.Site]
		}
	}
	start.Programs = own
	return start
}

func (c *child) reaches(host int) bool { return slices.Contains(c.hosts, host) }

func hostsOf(setup control.Setup) (hosts []int) {
	for _, t := range append([]control.Target{setup.Self}, setup.Below...) {
		if t.Host >= 0 {
			hosts = append(hosts, t.Host)
		}
	}
	for _, branch := range setup.Branches {
		hosts = append(hosts, hostsOf(branch)...)
	}
	return hosts
}

// shortenTimeout stops a job that is being killed from waiting long for this host.
func (c *child) shortenTimeout() {
	if c.link == nil {
		c.giveUp(errors.New("the job has ended"))
	} else {
		c.link.limit.Store(int64(time.Second))
	}
}

// giveUp reports the host as lost, unless its work was done.
func (c *child) giveUp(err error) {
	if c.done {
		return
	}
	c.done = true
	c.report(err)
	c.dismiss(settleTime / 2)
}

func (c *child) report(err error) {
	self := c.setup.Self
	what := "lost " + cmp.Or(self.Gateway, "host "+self.Place())
	if c.link == nil {
		what = "cannot start " + cmp.Or(self.Gateway, "on host "+self.Place())
		if !self.Here {
			what += " through " + c.setup.Remote.Through()
		}
	}
	message := fmt.Sprintf("%s: %v", what, err)
	if c.shell != nil && c.shell.output.String() != "" {
		message += "\n  " + strings.ReplaceAll(c.shell.output.String(), "\n", "\n  ")
	}
	c.agent.up(control.HostFailed{Status: 1, Message: message, Lost: c.hosts})
}

// hangUp makes the agent at the other end kill what it runs, and exit.
func (c *child) hangUp() {
	c.stopWaiting()
	if !c.hungUp && c.shell.users.Add(-1) == 0 {
		closeAll(c.shell.inputs())
	}
	c.hungUp = true
	if c.link != nil {
		c.link.close()
	}
}

// await waits for the end of the shell, unless other children still use it. It runs off the loop.
func (c *child) await(deadline time.Time) {
	if c.shell.users.Load() == 0 {
		c.shell.await(deadline)
	}
}
