package relay

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Services are a site's end of byte streams to other sites. They host a relay
// transport in a job of one process per site, so a stream outlives a gateway.
type Services struct {
	transport *Transport
	doorbell  chan struct{}
	done      chan struct{}
	workers   sync.WaitGroup
	closing   sync.Once

	mu      sync.Mutex
	changed sync.Cond
	budget  *circuit.Budget
	sites   map[int]*site
	streams map[*stream]bool // whose output has not ended
	callers []*stream        // not accepted yet
	closed  bool
}

// NewServices attaches a site's services to its gateways.
func NewServices(access route.Access, own int, hop circuit.Hop) (*Services, error) {
	if own < 0 || own >= len(access.Plan.Sites) {
		return nil, fmt.Errorf("the plan has no site %d", own)
	}
	blocks := make([]placement.Block, len(access.Plan.Sites))
	for i := range blocks {
		blocks[i] = placement.Block{Processes: 1, RanksPerProcess: 1, Site: i}
	}
	layout, err := placement.New(0, blocks, []placement.Host{{}})
	if err != nil {
		return nil, err
	}
	t, err := newTransport(transport.Identity{Self: layout.Process(own), Map: layout}, access, hop, circuit.FirstService(&access.Plan))
	if err != nil {
		return nil, err
	}
	s := &Services{
		transport: t, doorbell: make(chan struct{}, 1), done: make(chan struct{}),
		budget: circuit.NewBudget(budget), sites: map[int]*site{}, streams: map[*stream]bool{},
	}
	s.changed.L, t.services = &s.mu, true
	if err := t.Start(servicesHost{&s.mu, s}); err != nil {
		t.Close()
		return nil, err
	}
	s.workers.Go(s.run)
	return s, nil
}

type servicesHost struct {
	sync.Locker
	services *Services
}

func (h servicesHost) Receiver(peer placement.Process) transport.Receiver {
	return h.services.site(int(peer.Index))
}

func (h servicesHost) Wake() {
	select {
	case h.services.doorbell <- struct{}{}:
	default:
	}
}

func (s *Services) run() {
	for {
		s.mu.Lock()
		s.transport.Disarm()
		idle := !s.transport.Poll() && s.transport.Arm()
		s.mu.Unlock()
		if !idle {
			servicesHost{services: s}.Wake()
		}
		select {
		case <-s.doorbell:
		case <-s.done:
			return
		}
	}
}

// A site is another one, with the streams that lead there.
type site struct {
	services *Services
	name     address
	port     *circuit.Port
	lost     error
}

func (s *Services) site(index int) *site {
	if s.sites[index] == nil {
		t := s.transport
		to, link := &site{services: s, name: address(t.plan.Sites[index])}, t.Open(t.identity.Map.Process(index), nil)
		to.port = circuit.NewPort(circuit.PortConfig{
			Send:    func(header, body []byte) { link.Send(header, body, false) },
			MaxBody: link.Path().MaxBody, Accept: to.accept, Odd: index < t.site, Budget: s.budget, MaxWindow: budget / 2,
		})
		s.sites[index] = to
	}
	return s.sites[index]
}

func (from *site) accept(segment *circuit.Segment, service []byte) {
	s := from.services
	caller := &stream{site: from, service: string(service), segment: segment}
	segment.Handler, s.callers = caller, append(s.callers, caller)
	s.changed.Broadcast()
}

// Deliver implements transport.Receiver.
func (from *site) Deliver(header, body []byte) {
	if from.lost == nil {
		if err := from.port.Handle(header, body); err != nil {
			from.Lost(fmt.Errorf("site %q cannot be understood: %w", from.name, err))
		}
	}
}

// Land implements transport.Receiver. Services stream no frames.
func (*site) Land([]byte, int) transport.Sink { return nil }

// Lost implements transport.Receiver.
func (from *site) Lost(cause error) {
	if from.lost == nil {
		from.lost = cause
		from.port.Abandon(func(circuit.Handler) circuit.Reason { return circuit.Reason{Code: circuit.Dead} })
	}
}

func (s *Services) broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed.Broadcast()
}

// Dial connects to a named service of another site. It waits for links to come
// up and for the service to accept, until ctx ends.
func (s *Services) Dial(ctx context.Context, index int, name string) (net.Conn, error) {
	if t := s.transport; index < 0 || index >= len(t.plan.Sites) || index == t.site || len(name) > transport.MinBody {
		return nil, fmt.Errorf("site %d is not another site of the plan, or the service's name is too long", index)
	}
	defer context.AfterFunc(ctx, s.broadcast)()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, net.ErrClosed
	}
	call := &stream{site: s.site(index)}
	if call.site.lost != nil {
		return nil, call.site.lost
	}
	call.segment = call.site.port.Open([]byte(name), call)
	for !call.opened && !call.ended && !s.closed && ctx.Err() == nil {
		s.changed.Wait()
	}
	switch {
	case s.closed:
		return nil, net.ErrClosed
	case call.opened:
		return call.start(), nil
	case call.failure != nil:
		return nil, call.failure
	case call.ended:
		return nil, fmt.Errorf("site %q has turned the call away", call.site.name)
	}
	call.segment.Close(goodbye)
	if why := s.transport.link(s.transport.identity.Map.Process(index)).lastError; why != "" {
		return nil, fmt.Errorf("site %q does not answer (%s): %w", call.site.name, why, context.Cause(ctx))
	}
	return nil, fmt.Errorf("site %q does not answer: %w", call.site.name, context.Cause(ctx))
}

// Listen offers a service. The RemoteAddr of a connection prints the name of the caller's site.
func (s *Services) Listen(name string) net.Listener { return &listener{services: s, name: name} }

type listener struct {
	services *Services
	name     string
	closed   bool
}

func (l *listener) Accept() (net.Conn, error) {
	s := l.services
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; !l.closed && !s.closed; s.changed.Wait() {
		s.callers = slices.DeleteFunc(s.callers, func(caller *stream) bool { return caller.ended })
		if i := slices.IndexFunc(s.callers, func(caller *stream) bool { return caller.service == l.name }); i >= 0 {
			caller := s.callers[i]
			s.callers = slices.Delete(s.callers, i, i+1)
			caller.segment.Confirm()
			return caller.start(), nil
		}
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.services.mu.Lock()
	defer l.services.mu.Unlock()
	l.closed = true
	l.services.changed.Broadcast()
	return nil
}

func (l *listener) Addr() net.Addr { return l.services.address() }

func (s *Services) address() address { return address(s.transport.plan.Sites[s.transport.site]) }

// Close delivers what was written, for a few seconds at most, and ends all streams.
func (s *Services) Close() (err error) {
	s.closing.Do(func() {
		s.mu.Lock()
		s.closed = true
		s.changed.Broadcast()
		for open := range s.streams {
			open.near.Close()
		}
		for deadline := time.Now().Add(2 * lingerLimit); !s.isDrained() && time.Now().Before(deadline); {
			s.mu.Unlock()
			time.Sleep(lingerStep)
			s.mu.Lock()
		}
		for _, other := range s.sites {
			other.Lost(net.ErrClosed)
		}
		s.mu.Unlock()
		close(s.done)
		s.workers.Wait()
		err = s.transport.Close()
	})
	return err
}

// isDrained does not wait for a site that has never answered.
func (s *Services) isDrained() bool {
	for _, l := range s.transport.links {
		if !l.channel.HasReceiver() {
			l.markLost("has not answered", errClosed.Error())
		}
	}
	return len(s.streams) == 0 && s.transport.Drained()
}
