package dynamic

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// A port's name is one word that a shell leaves alone: the scheme, the address
// of a listener, a slash and a secret. Both ends prove that they know the secret.
const (
	portScheme   = "navette1:"
	secretLength = 26

	// maxPortName leaves room for a terminator in the MPI_MAX_PORT_NAME of MPICH, the least of any ABI.
	maxPortName = 255
)

var portRole = peernet.Name{Role: peernet.Port}

// tidy drops what a name picks up in a file, or on its way through a terminal.
func tidy(name string) string { return strings.Trim(name, "\ufeff \t\r\n\x00") }

func parsePort(name string) (address peernet.Address, secret string, _ error) {
	rest, ours := strings.CutPrefix(name, portScheme)
	where, secret, _ := strings.Cut(rest, "/")
	address, err := peernet.ParseAddress(where)
	switch {
	case !ours:
		return address, "", fault.New(fault.Port, "%s is not the name of a port: those start with %q", shown(name), portScheme)
	case err != nil || len(secret) != secretLength:
		return address, "", fault.New(fault.Port, "the name of the port %s has been cut short or altered", shown(name))
	}
	return address, secret, nil
}

// shown quotes a port's name without its secret.
func shown(name string) string {
	public, _, _ := strings.Cut(name, "/")
	return fmt.Sprintf("%.80q", public)
}

// A port is a listener whose callers wait their turn.
type port struct {
	name     string
	listener *peernet.Listener
}

func newPort(p *engine.Process, loopback bool) (*port, error) {
	secret := rand.Text()[:secretLength]
	listener, err := peernet.Config{Self: portRole, Secret: []byte(secret), Settings: p.Settings()}.Listen(loopback)
	if err != nil {
		return nil, fault.New(fault.Port, "%w", err)
	}
	return &port{portName(listener.Address(), secret), listener}, nil
}

// portName leaves out the last addresses, which are the least needed, if the name has no room for all.
func portName(address peernet.Address, secret string) string {
	for {
		if name := portScheme + address.String() + "/" + secret; len(name) <= maxPortName {
			return name
		}
		address.IPs = address.IPs[:len(address.IPs)-1]
	}
}

func (p *port) close() { _ = p.listener.Close() } // it cannot fail

// OpenPort returns the name of a new port, at which any rank of r's process may accept.
func OpenPort(r *engine.Rank) (string, error) {
	if _, err := r.Process().InterJob(); err != nil || r.Err() != nil {
		return "", cmp.Or(err, r.Err())
	}
	opened, err := newPort(r.Process(), false)
	if err != nil {
		return "", err
	}
	h := resourcesOf(r.Process())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ports[opened.name] = opened
	return opened.name, nil
}

func errNotOurs(name string) error {
	return fault.New(fault.Port, "this process has no open port %s", shown(name))
}

// ClosePort fails the calls that wait at a port, on both sides.
func ClosePort(r *engine.Rank, name string) error {
	h, name := resourcesOf(r.Process()), tidy(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ports[name] == nil {
		return errNotOurs(name)
	}
	h.ports[name].close()
	delete(h.ports, name)
	return nil
}

// Accept returns the intercommunicator to the next group that connects. Only
// the root calls named, and only its ctx counts.
func Accept(ctx context.Context, c *comm.Comm, root int, named func() (string, error)) (*comm.Comm, error) {
	return bridge(c, root, func() (contact, error) {
		name, err := named()
		if err != nil {
			return contact{}, err
		}
		h, name := resourcesOf(c.Engine().Process()), tidy(name)
		h.mu.Lock()
		open := h.ports[name]
		h.mu.Unlock()
		if open == nil {
			return contact{}, errNotOurs(name)
		}
		return open.accept(ctx, c.Engine(), "a client at a port")
	})
}

// accept passes over callers who have given up, and those who do not fit this job: they find that out too.
func (p *port) accept(ctx context.Context, r *engine.Rank, what string) (met contact, err error) {
	err = r.Await(ctx, what, func(ctx context.Context) error {
		for {
			conn, err := p.listener.AcceptContext(ctx)
			if errors.Is(err, net.ErrClosed) {
				return fault.New(fault.Port, "the port has been closed")
			} else if err != nil {
				return context.Cause(ctx)
			}
			if met, err = welcome(r, conn); err == nil {
				return nil
			}
		}
	})
	return met, err
}

// welcome speaks first, and a caller that has heard it no longer gives up.
func welcome(r *engine.Rank, conn *peernet.Conn) (contact, error) {
	defer conn.Close()
	if limit := settings.HostTimeout.Get(r.Process().Settings()); limit > 0 {
		_ = conn.SetDeadline(time.Now().Add(limit))
	}
	own := openingOf(r)
	theirs, err := swap(conn, own)
	if err != nil {
		return contact{}, err
	}
	return handshake(r, conn, own, theirs)
}

// Connect is the other side of Accept. The hint timeout is in seconds.
func Connect(ctx context.Context, c *comm.Comm, root int, named func() (string, *info.Info, error)) (*comm.Comm, error) {
	return bridge(c, root, func() (contact, error) {
		name, hints, err := named()
		if err != nil {
			return contact{}, err
		}
		limit := settings.ConnectTimeout.Get(c.Engine().Process().Settings())
		if text, given := hints.Get("timeout"); given {
			seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil || !(seconds >= 0 && seconds < 1e9) {
				return contact{}, fault.New(fault.InfoValue, "the hint timeout is %q, not a number of seconds", text)
			}
			limit = time.Duration(seconds * float64(time.Second))
		}
		return call(ctx, c.Engine(), tidy(name), limit)
	})
}

func call(ctx context.Context, r *engine.Rank, name string, limit time.Duration) (met contact, _ error) {
	address, secret, err := parsePort(name)
	if err != nil {
		return met, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(limit, peernet.Forever),
		fmt.Errorf("nobody has accepted within %v (see --%s)", limit, settings.ConnectTimeout.Name))
	defer cancel()
	err = r.Await(ctx, "the server at a port", func(ctx context.Context) error {
		config := peernet.Config{Self: portRole, Secret: []byte(secret), Settings: r.Process().Settings()}
		conn, err := config.Dial(ctx, peernet.Target{Peer: portRole, Address: address})
		if err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("it is closed, out of reach, or not quite so named: %w", err))
		}
		defer conn.Close()
		stop := context.AfterFunc(ctx, func() { conn.Close() })
		theirs, err := readHandshake(conn)
		if !stop() {
			return context.Cause(ctx)
		} else if err != nil {
			return errors.New("it was closed before anybody accepted")
		}
		own := openingOf(r)
		if err = own.writeTo(conn); err == nil {
			met, err = handshake(r, conn, own, theirs)
		}
		return err
	})
	if err != nil {
		err = fault.New(fault.Port, "cannot connect to the port %s: %w", shown(name), err)
	}
	return met, err
}
