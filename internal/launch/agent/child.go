package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/control"
)

// child is the agent of another host, and the remote shell that leads to it.
type child struct {
	agent   *Agent
	setup   control.Setup
	hosts   []int // its own and those below
	shell   *group
	stdin   *os.File
	exited  chan struct{} // closed when the shell has ended and its last words are in
	words   transcript
	link    *link // nil until the agent has greeted
	backlog []control.Message
	timer   *time.Timer // that bounds the start
	done    bool        // it has said Done, or has been given up
	gone    bool
}

// startChildren splits the hosts below into at most Fanout runs, each led by its first.
func (a *Agent) startChildren() {
	below, setups := a.setup.Below, slices.Clone(a.setup.Branches)
	parts := min(a.setup.Remote.Fanout, len(below))
	for i := range parts {
		run := below[i*len(below)/parts : (i+1)*len(below)/parts]
		setup := a.setup
		setup.Self, setup.Below, setup.Branches = run[0], run[1:], nil
		setups = append(setups, setup)
	}
	for _, setup := range setups {
		c := &child{agent: a, setup: setup, hosts: hostsOf(setup), exited: make(chan struct{})}
		if err := c.start(); err != nil {
			c.report(err)
			return
		}
		a.children = append(a.children, c)
	}
}

func (c *child) start() error {
	var pipes pipeSet
	defer pipes.closeTheirs()
	words := shellCommand(c.setup.Remote, c.setup.Self)
	cmd := exec.Command(words[0], words[1:]...)
	stdin, stdout, stderr := pipes.writer(&cmd.Stdin), pipes.reader(&cmd.Stdout), pipes.reader(&cmd.Stderr)
	err := pipes.err
	if err == nil {
		c.shell, err = startDetached(cmd)
	}
	if err != nil {
		pipes.closeOurs()
		return err
	}
	c.stdin = stdin
	c.restartTimer()
	go c.wait(stderr)
	go c.converse(stdout)
	return nil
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

func (c *child) wait(stderr *os.File) {
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(&c.words, stderr)
		stderr.Close()
		close(copied)
	}()
	c.shell.wait()
	select {
	case <-copied:
	case <-time.After(100 * time.Millisecond): // a shared ssh connection keeps the pipe
	}
	close(c.exited)
}

// converse brings the agent up and then reads its messages.
func (c *child) converse(stdout *os.File) {
	defer stdout.Close()
	a := c.agent
	err := c.bootstrap(stdout)
	if err == nil {
		l := newLink(stdout, c.stdin)
		a.post(func() { c.linked(l) })
		_ = l.receive(func(m control.Message) { a.post(func() { c.fromChild(m) }) })
		err = errHungUp
	}
	if errors.Is(err, errHungUp) {
		c.await(time.Now().Add(settleTime)) // for what it has to say
	}
	a.post(func() { c.giveUp(err) })
}

var errHungUp = errors.New("the connection closed")

func (c *child) linked(l *link) {
	c.link = l
	c.stopTimer()
	if c.done {
		l.close()
		return
	}
	c.words.reset()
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
	if c.link == nil {
		c.backlog = append(c.backlog, m)
	} else {
		c.link.send(m)
	}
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

// hurry stops a job that is being killed from waiting long for this host.
func (c *child) hurry() {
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
	if words := c.words.String(); words != "" {
		message += "\n  " + strings.ReplaceAll(words, "\n", "\n  ")
	}
	c.agent.up(control.HostFailed{Status: 1, Message: message, Lost: c.hosts})
}

// hangUp makes the agent at the other end kill what it runs, and exit.
func (c *child) hangUp() {
	c.stopTimer()
	c.stdin.Close()
	if c.link != nil {
		c.link.close()
	}
}

// await kills the shell if it has not ended by the deadline. It runs off the loop.
func (c *child) await(deadline time.Time) {
	select {
	case <-c.exited:
	case <-time.After(time.Until(deadline)):
		c.shell.killIfRunning()
	}
}
