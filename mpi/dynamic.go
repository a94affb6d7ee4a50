package mpi

import (
	"io"
	"os"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/dynamic"
	"github.com/navette-mpi/navette/internal/object/info"
)

// A Command is one program of a spawned job.
type Command struct {
	Path  string // an executable or a Go package, as for navette run
	Args  []string
	Ranks int

	// Hints may give host, hostfile, wdir, path, env, soft and ranks_per_process.
	// Without the first two, the ranks run on the root's host.
	Hints Info
}

// Spawn starts a job that runs the commands, and returns the intercommunicator
// to its world, which gets the other side from [Comm.Parent]. All ranks of c call
// it; only the root's commands and context count. It needs the navette command.
//
// The root's process stays until the new job has ended, and fails if that does.
func (c *Comm) Spawn(root int, commands ...Command) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Spawn").Leave()
	}
	children, err := dynamic.Spawn(c.comm.Until(), c.comm, root, func() (dynamic.Order, error) {
		order := dynamic.Order{Environ: os.Environ()}
		for _, command := range commands {
			hints, err := info.FromMap(command.Hints)
			if err != nil {
				return order, err
			}
			order.Commands = append(order.Commands, dynamic.Command{Path: command.Path, Args: command.Args, Ranks: command.Ranks, Hints: hints})
		}
		return order, nil
	})
	return c.made("Spawn", children, err)
}

// Parent returns the intercommunicator to the ranks that spawned the caller's
// job. It is nil if none did, and after it has been disconnected or freed.
func (c *Comm) Parent() *Comm { return c.child(dynamic.Parent(c.comm.Engine())) }

// A Port is where other jobs connect. It closes at the latest when its process leaves the job.
type Port struct {
	name  string
	owner *engine.Rank
}

// OpenPort returns a new port of the calling rank, on the networks that the setting interfaces allows.
func (c *Comm) OpenPort() (*Port, error) {
	name, err := dynamic.OpenPort(c.comm.Engine())
	if err != nil {
		return nil, c.failed("OpenPort", err)
	}
	return &Port{name, c.comm.Engine()}, nil
}

// Name returns the word that [Comm.Connect] needs. It holds a secret: whoever knows it may connect.
func (p *Port) Name() string { return p.name }

// Close fails the calls that wait at p, on both sides. Communicators that it has made stay.
func (p *Port) Close() error { return callFailed("Port.Close", dynamic.ClosePort(p.owner, p.name)) }

// PublishName lets the user's jobs find p with [Comm.LookupName], until
// UnpublishName or the end of this process. It fails if a running job has taken the name.
func (p *Port) PublishName(service string) error {
	return callFailed("Port.PublishName", dynamic.Publish(p.owner, service, p.name))
}

// UnpublishName undoes PublishName.
func (p *Port) UnpublishName(service string) error {
	return callFailed("Port.UnpublishName", dynamic.Unpublish(p.owner, service, p.name))
}

// LookupName returns the name of the port that is published for a service. It
// does not wait: if there is none, the error is [ErrName].
func (c *Comm) LookupName(service string) (string, error) {
	name, err := dynamic.Lookup(c.comm.Engine(), service)
	return name, c.failed("LookupName", err)
}

// Accept waits for a group that calls [Comm.Connect], and returns the
// intercommunicator to it. All ranks of c call it. Only the root's port, which
// it has opened itself, and its context count.
func (c *Comm) Accept(port *Port, root int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Accept").Leave()
	}
	clients, err := dynamic.Accept(c.comm.Until(), c.comm, root, func() (string, error) {
		if port == nil {
			return "", fault.New(fault.Port, "the root's port is nil")
		}
		return port.name, nil
	})
	return c.made("Accept", clients, err)
}

// Connect is the other side of [Comm.Accept], for which it waits up to the
// setting connect-timeout. Only the root's name of the port and its context count.
func (c *Comm) Connect(port string, root int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("Connect").Leave()
	}
	servers, err := dynamic.Connect(c.comm.Until(), c.comm, root, func() (string, *info.Info, error) { return port, nil, nil })
	return c.made("Connect", servers, err)
}

// Join returns the intercommunicator between the caller alone and the rank that
// calls Join at the other end of a connection, which is the caller's again afterwards.
// A context ends the wait only if the connection has SetDeadline, which it then calls.
func (c *Comm) Join(connection io.ReadWriter) (*Comm, error) {
	if connection == nil {
		return nil, c.failed("Join", fault.New(fault.Arg, "the connection is nil"))
	}
	pair, err := dynamic.Join(c.comm, connection)
	return c.made("Join", pair, err)
}

// Disconnect is Free that waits for all ranks of c and for their messages. Jobs
// that share no communicator any more do not notice each other's end.
func (c *Comm) Disconnect() error {
	if c.watched() {
		defer c.enterConstructor("Disconnect").Leave()
	}
	return c.failed("Disconnect", c.comm.Disconnect())
}
