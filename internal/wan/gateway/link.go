package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

const (
	connectLimit   = 5 * time.Second
	handshakeLimit = time.Minute // a login through ssh may come first
	firstRetry     = 10 * time.Millisecond
	lastRetry      = time.Second
)

var (
	errOtherPlan = errors.New("it has another plan of sites and links; give every site the same file")
	errReplaced  = errors.New("it has dialed anew")
	errSilence   = errors.New("it has fallen silent")
	errHangUp    = errors.New("it has hung up")
)

// A link is one of the plan's that ends at this gateway.
type link struct {
	route.Link
	gateway *Gateway
	index   int

	trunk   *trunk // nil while the link is down
	wasUp   bool
	dead    bool  // circuits no longer wait for it, though it may yet come back
	cause   error // of its last break, or if it was never up, of the last failure to dial
	silence int   // ticks since the other end was heard
	sent    int64
}

// A greeting follows the handshake, first from the dialer.
type greeting struct {
	Link uint16
	Plan [sha256.Size]byte
}

func (l *link) keepDialing() {
	g := l.gateway
	for retry := firstRetry; ; retry = min(2*retry, lastRetry) {
		conn, err := l.dial()
		if err != nil {
			l.failedToDial(err)
		} else {
			l.use(conn)
			retry = firstRetry
		}
		if !peernet.Pause(g.running, retry) {
			return
		}
	}
}

func (l *link) dial() (*peernet.Conn, error) {
	g := l.gateway
	ctx, cancel := context.WithTimeout(g.running, handshakeLimit)
	defer cancel()
	connect := g.config.Dial
	if connect == nil {
		connect = dialTCP
	}
	socket, err := connect(ctx, l.Link)
	if err != nil {
		return nil, err
	}
	conn, err := g.network.Introduce(ctx, socket, nameOf(l.Listener))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	own, theirs := greeting{uint16(l.index), g.plan.Digest()}, greeting{}
	if err = binary.Write(conn, binary.LittleEndian, own); err == nil {
		err = binary.Read(conn, binary.LittleEndian, &theirs)
	}
	if err == nil && theirs != own {
		err = errOtherPlan
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func dialTCP(ctx context.Context, link route.Link) (net.Conn, error) {
	dialer := net.Dialer{Timeout: connectLimit, KeepAlive: -1}
	return dialer.DialContext(ctx, "tcp", link.Address)
}

// failedToDial takes a refusal, where the other end has answered before, for its death.
func (l *link) failedToDial(err error) {
	g := l.gateway
	g.mu.Lock()
	if !l.wasUp {
		l.cause = err
	} else if peernet.IsRefusal(err) {
		l.giveUp()
	}
	g.mu.Unlock()
	g.wake()
	l.notify(fmt.Errorf("%s cannot reach %s at %s: %w", g.name(), l.far(), l.Address, err))
}

func (l *link) far() string { return l.gateway.plan.Describe(l.Other(l.gateway.config.Self)) }

func (l *link) notify(err error) {
	if g := l.gateway; g.config.Notify != nil && g.running.Err() == nil {
		g.config.Notify(l.index, err)
	}
}

func (g *Gateway) acceptLinks() {
	for {
		conn, err := g.listener.Accept()
		if err != nil {
			return
		}
		g.workers.Go(func() {
			if l := g.greet(conn); l != nil {
				l.use(conn)
			} else {
				conn.Close()
			}
		})
	}
}

// greet returns the link that a caller has dialed, or nil if the plan gives it none.
func (g *Gateway) greet(conn *peernet.Conn) *link {
	ctx, cancel := context.WithTimeout(g.running, handshakeLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var theirs greeting
	if binary.Read(conn, binary.LittleEndian, &theirs) != nil {
		return nil
	}
	own, l := greeting{theirs.Link, g.plan.Digest()}, g.links[int(theirs.Link)]
	planned := l != nil && l.Listener == g.config.Self && conn.Peer == nameOf(l.Dialer)
	if !planned {
		own = greeting{}
	}
	if binary.Write(conn, binary.LittleEndian, own) != nil || !planned {
		return nil
	}
	if own != theirs {
		l.notify(fmt.Errorf("%s turns %s away: %w", g.name(), l.far(), errOtherPlan))
		return nil
	}
	return l
}

// use makes conn the link's trunk and waits until it ends, or the gateway does.
func (l *link) use(conn *peernet.Conn) {
	g := l.gateway
	g.mu.Lock()
	if l.trunk != nil {
		l.lose(errReplaced)
	}
	t := l.newTrunk(conn)
	l.trunk, l.wasUp, l.dead, l.silence = t, true, false, 0
	g.unpark()
	g.mu.Unlock()
	g.wake()
	l.notify(nil)
	select {
	case err := <-t.ended:
		if !errors.Is(err, errReplaced) {
			l.notify(fmt.Errorf("%s has lost its link to %s: %w", g.name(), l.far(), err))
		}
	case <-g.running.Done():
	}
}

// lose ends the trunk and its circuits.
func (l *link) lose(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errHangUp
	}
	t, code := l.trunk, circuit.Broken
	t.socket.Close()
	t.socket, t.out, l.trunk, l.cause = nil, nil, nil, err
	if errors.Is(err, errGoodbye) {
		l.dead, code = true, circuit.Dead
	}
	t.port.Abandon(func(circuit.Handler) circuit.Reason { return l.reason(code) })
	t.ended <- err
}

func (l *link) giveUp() {
	l.dead = true
	l.gateway.unpark()
}

func (l *link) reason(code circuit.Code) circuit.Reason {
	near := l.gateway.name()
	text := fmt.Sprintf("%s is lost to %s: %v", l.far(), near, l.cause)
	if !l.wasUp {
		text = fmt.Sprintf("%s has not dialed %s", l.far(), near)
		if l.cause != nil {
			text = fmt.Sprintf("%s cannot reach %s: %v", near, l.far(), l.cause)
		}
	}
	return circuit.Reason{Code: code, Link: l.index, Text: text}
}

func (l *link) heartbeat() {
	if t := l.trunk; t != nil && len(t.out) == 0 {
		t.begin(heartbeatRecord)
	}
}

func (l *link) age() {
	l.silence++
	if l.trunk != nil && l.silence > ticksToBreak {
		l.lose(errSilence)
	} else if l.trunk == nil && l.wasUp && l.silence > ticksToGiveUp {
		l.giveUp()
	}
}
