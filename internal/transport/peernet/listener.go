package peernet

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// What callers who have proved nothing can cost. A member whose handshake is
// cut short just dials again.
const (
	maxCallers     = 128
	handshakeLimit = 10 * time.Second
	busyLimit      = time.Second // while others wait for a place
	acceptPause    = 10 * time.Millisecond
)

// A Listener accepts the members of a job and drops everybody else.
type Listener struct {
	config  Config
	address Address
	sockets []*net.TCPListener
	proven  chan *Conn
	places  chan struct{} // one token per caller that is not yet accepted

	open    context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	callers []caller // oldest first
}

type caller struct {
	socket *net.TCPConn
	since  time.Time
}

// Listen starts a listener within the settings interfaces and ports. With
// loopback set, which suits a job on one machine, no other host can reach it.
func (c Config) Listen(loopback bool) (*Listener, error) {
	l, err := c.Bind(loopback)
	if err == nil {
		l.Serve()
	}
	return l, err
}

// Bind is the first half of Listen. Callers wait, and the secret is not read, until Serve.
func (c Config) Bind(loopback bool) (*Listener, error) {
	if len(c.Secret) == 0 && c.SecretWith == nil {
		return nil, errors.New("cannot listen for peers without a job secret")
	}
	bind := c.bindInterfaces
	if loopback {
		bind = c.bindLoopback
	}
	sockets, address, err := bind()
	if err != nil {
		return nil, err
	}
	return c.newListener(sockets, address), nil
}

// ListenOn starts a listener on a socket of the caller's, which it takes over. It has no Address.
func (c Config) ListenOn(socket *net.TCPListener) *Listener {
	l := c.newListener([]*net.TCPListener{socket}, Address{})
	l.Serve()
	return l
}

func (c Config) newListener(sockets []*net.TCPListener, address Address) *Listener {
	l := &Listener{
		config: c, address: address, sockets: sockets,
		proven: make(chan *Conn), places: make(chan struct{}, maxCallers),
	}
	l.open, l.cancel = context.WithCancel(context.Background())
	return l
}

// Serve begins to answer callers. It is called once, after Bind.
func (l *Listener) Serve() {
	for _, socket := range l.sockets {
		spare, _ := os.Open(os.DevNull)
		l.workers.Go(func() { l.serve(socket, spare) })
	}
}

// Address returns where members reach l.
func (l *Listener) Address() Address { return l.address }

// Accept waits for a member. Its only error is net.ErrClosed.
func (l *Listener) Accept() (*Conn, error) { return l.AcceptContext(context.Background()) }

// AcceptContext is Accept that ctx can end.
func (l *Listener) AcceptContext(ctx context.Context) (*Conn, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case conn := <-l.proven:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// Close stops listening. Connections that Accept has returned stay open.
func (l *Listener) Close() error {
	l.cancel()
	closeAll(l.sockets)
	l.workers.Wait()
	return nil
}

// serve accepts on one socket. The spare descriptor is given up when there is
// no other, so that a caller is told why rather than left waiting.
func (l *Listener) serve(listener *net.TCPListener, spare *os.File) {
	defer func() { spare.Close() }()
	for l.open.Err() == nil {
		socket, err := resource.Open(listener.AcceptTCP)
		switch {
		case err == nil:
			l.admit(socket)
		case resource.LacksDescriptors(err) && spare != nil:
			spare.Close()
			l.turnAway(listener)
			spare, _ = os.Open(os.DevNull)
		case resource.LacksDescriptors(err):
			Pause(l.open, acceptPause)
			spare, _ = os.Open(os.DevNull)
		default:
			Pause(l.open, acceptPause)
		}
	}
}

// turnAway tells the next caller, if there is one, that no descriptor is left.
func (l *Listener) turnAway(listener *net.TCPListener) {
	_ = listener.SetDeadline(time.Now().Add(acceptPause))
	socket, err := listener.AcceptTCP()
	_ = listener.SetDeadline(time.Time{})
	if err != nil {
		return
	}
	defer socket.Close()
	_ = socket.SetDeadline(time.Now().Add(10 * acceptPause))
	if _, err := readHello(socket); err == nil {
		refusal := l.config.hello()
		refusal.Flags |= lacksDescriptors
		_, _ = socket.Write(refusal.encode())
	}
}

// admit waits for a place, and starts the handshake.
func (l *Listener) admit(socket *net.TCPConn) {
	l.mu.Lock()
	if len(l.callers) == maxCallers {
		_ = l.callers[0].socket.SetDeadline(l.callers[0].since.Add(busyLimit))
	}
	l.mu.Unlock()
	l.places <- struct{}{}
	now := time.Now()
	_ = socket.SetDeadline(now.Add(handshakeLimit))
	l.mu.Lock()
	l.callers = append(l.callers, caller{socket, now})
	l.mu.Unlock()
	l.workers.Go(func() { l.examine(socket) })
}

func (l *Listener) examine(socket *net.TCPConn) {
	conn := &Conn{Conn: socket, socket: socket}
	stop := context.AfterFunc(l.open, func() { socket.Close() })
	err := l.config.answer(conn)
	stop()
	l.mu.Lock()
	l.callers = slices.DeleteFunc(l.callers, func(c caller) bool { return c.socket == socket })
	l.mu.Unlock()
	defer func() { <-l.places }() // so an owner that stops accepting stops the handshakes
	if err == nil && socket.SetDeadline(time.Time{}) == nil {
		select {
		case l.proven <- conn:
			return
		case <-l.open.Done():
		}
	}
	socket.Close()
}

// Pause sleeps for d, and reports whether ctx is still live.
func Pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
