package agent

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

const (
	// CallFlag is the first of the arguments that make the navette command call CallBack.
	CallFlag = "--serve-as-batch-agent"

	// secretVariable carries the secret of the calls. PBS passes no variables
	// on, but gives all tasks of a job the cookie that guards its own task manager.
	secretVariable = "NAVETTE_AGENT_SECRET"
	cookieVariable = "PBS_JOBCOOKIE"

	absent = "-" // in place of an argument
)

// callbacks are the agents that a batch system starts, and that connect to this
// one. It listens only until all have called.
type callbacks struct {
	agent    *Agent
	listener *peernet.Listener
	byName   map[string]*child
	missing  int
}

// network returns the identity of one end of a call, which is always encrypted.
func network(role peernet.Role, job placement.Job, secret string, chosen map[string]string) (peernet.Config, error) {
	texts := map[string]string{settings.Encrypt.Name: "true"}
	maps.Copy(texts, chosen)
	values, err := settings.Parse(texts)
	return peernet.Config{Self: peernet.Name{Role: role, Job: job}, Secret: []byte(secret), Settings: values}, err
}

// startCallbacks starts the agents of all the given children.
func (a *Agent) startCallbacks(children []*child) error {
	remote := a.setup.Remote
	secret, job := rand.Text(), placement.Job(mathrand.Uint32())
	env, held := batchEnvironment(remote.Batch, os.Environ())
	if remote.Batch == control.PBS || remote.Batch == control.Torque {
		if secret = os.Getenv(cookieVariable); secret == "" {
			return fmt.Errorf("%s is not set, so this is no PBS job", cookieVariable)
		}
	} else {
		env = append(env, secretVariable+"="+secret)
	}
	s := &callbacks{agent: a, byName: map[string]*child{}, missing: len(children)}
	host, err := s.listen(job, secret)
	if err != nil {
		return fmt.Errorf("cannot listen for its agent: %w", err)
	}
	call := []string{CallFlag, fmt.Sprint(uint32(job)), s.listener.Address().String(), host}
	tasks, err := batchTasks(remote, children, call, env)
	if err != nil {
		s.listener.Close()
		return err
	}
	for _, task := range tasks {
		sh, stdout, err := startShell(task.command, env, task.children...)
		if err != nil {
			s.listener.Close() // those that have been started fail to call
			return err
		}
		for _, c := range task.children {
			c.setup.Remote.Restored, c.callbacks = held, s
			name := strings.ToLower(c.setup.Self.Name)
			s.byName[shortName(name)] = cmp.Or(s.byName[shortName(name)], c)
			s.byName[name] = c
		}
		a.children = append(a.children, task.children...)
		go s.serveShell(sh, stdout)
	}
	go s.accept()
	return nil
}

func shortName(host string) string {
	short, _, _ := strings.Cut(host, ".")
	return short
}

// listen returns a name to try after the listener's addresses. A login host may
// lack the interfaces that were chosen for the ranks.
func (s *callbacks) listen(job placement.Job, secret string) (host string, err error) {
	chosen := s.agent.setup.Remote.Network
	try := func(choice map[string]string) error {
		config, err := network(peernet.Launcher, job, secret, choice)
		if err == nil {
			s.listener, err = config.Listen(false)
		}
		return err
	}
	if chosen[settings.Interfaces.Name] != "" && try(chosen) == nil {
		return absent, nil
	}
	host, _ = os.Hostname()
	if ports := chosen[settings.Ports.Name]; ports != "" {
		return cmp.Or(host, absent), try(map[string]string{settings.Ports.Name: ports})
	}
	return cmp.Or(host, absent), try(nil)
}

// serveShell sends navette to the hosts that ask for it, and gives up those that have not called when the command ends.
func (s *callbacks) serveShell(sh *shell, stdout *os.File) {
	var sent []string
	var err error
	for lines := bufio.NewScanner(io.TeeReader(stdout, &sh.output)); err == nil && lines.Scan(); {
		if _, system, wanted := strings.Cut(lines.Text(), wantedMark); wanted && !slices.Contains(sent, system) {
			sent, err = append(sent, system), sh.ship(system)
		}
	}
	if err == nil {
		_, _ = io.Copy(&sh.output, stdout)
		<-sh.exited
		err = errors.New("the command has ended")
	}
	stdout.Close()
	s.agent.post(func() {
		missing := slices.DeleteFunc(slices.Clone(sh.children), func(c *child) bool { return c.link != nil })
		if len(missing) > 1 { // the cause may lie with any of them
			err = fmt.Errorf("%w, and %d of its %d hosts have not started", err, len(missing), len(sh.children))
		}
		for _, c := range missing {
			c.giveUp(err)
		}
	})
}

func (s *callbacks) accept() {
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		go s.answer(conn)
	}
}

// answer reads which host has called, and then that child's messages.
func (s *callbacks) answer(conn *peernet.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	reader := bufio.NewReader(conn)
	name, _ := reader.ReadString('\n')
	greeting, err := reader.ReadString('\n')
	name = strings.ToLower(strings.TrimSpace(name))
	c := cmp.Or(s.byName[name], s.byName[shortName(name)])
	if err != nil || c == nil || c.called.Swap(true) {
		return // poe starts a task for every slot of every host
	}
	_ = conn.SetDeadline(time.Time{})
	if err = greet(conn, greeting); err == nil {
		err = c.follow(reader, conn)
	}
	s.agent.post(func() { c.giveUp(err) })
}

// countDown says that one more child has called or has been given up.
func (s *callbacks) countDown() {
	if s.missing--; s.missing == 0 {
		s.listener.Close()
	}
}

// CallBack is Serve for an agent that connects to its parent. The arguments are
// those after CallFlag: the job, the parent's address and host, and the name of this host.
func CallBack(args []string) error {
	if len(args) != 4 {
		return fmt.Errorf("%s is for the launcher's own use", CallFlag)
	}
	go func() { _, _ = io.Copy(io.Discard, os.Stdin) }() // it may hold navette for other hosts, and must not back up
	secret := cmp.Or(os.Getenv(secretVariable), os.Getenv(cookieVariable))
	os.Unsetenv(secretVariable)
	job, err1 := strconv.ParseUint(args[0], 10, 32)
	address, err2 := peernet.ParseAddress(args[1])
	config, err3 := network(peernet.Agent, placement.Job(job), secret, nil)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	target := peernet.Target{Peer: peernet.Name{Role: peernet.Launcher, Job: config.Self.Job}, Address: address, Timeout: 20 * time.Second}
	if args[2] != absent {
		target.Host = args[2]
	}
	name, spare := args[3], args[3] == absent // a task that nobody has named may be one too many
	if spare {
		name, _ = os.Hostname()
	}
	conn, err := config.Dial(context.Background(), target)
	if spare && peernet.IsRefusal(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s cannot reach the launcher (behind a firewall, choose an open port with --ports): %w", name, err)
	}
	if _, err = fmt.Fprintln(conn, name); err == nil {
		err = Serve(conn, conn)
	}
	if spare && errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
