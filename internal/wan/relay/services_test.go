package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func (g *grid) services(site int) *Services {
	s, err := NewServices(g.access, site, g.hop)
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { s.Close() })
	return s
}

// call dials site b from site a, and only then has b listen.
func call(t *testing.T, a *Services, b func() *Services, name string) (caller, callee net.Conn) {
	dialed := make(chan error)
	go func() {
		var err error
		caller, err = a.Dial(t.Context(), 1, name)
		dialed <- err
	}()
	callee, err := b().Listen(name).Accept()
	if err = errors.Join(err, <-dialed); err != nil {
		t.Fatal(err)
	}
	return caller, callee
}

func connected(t *testing.T, g *grid) (a, b *Services, caller, callee net.Conn) {
	a, b = g.services(0), g.services(1)
	caller, callee = call(t, a, func() *Services { return b }, "control")
	return a, b, caller, callee
}

func TestAServiceMayStartLongAfterItsCaller(t *testing.T) {
	g := newGrid(t, onePair())
	g.startWith(g.hurried(0))
	a := g.services(0)
	for given := false; !given; { // until the gateway has given up on the call at least once
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		_, err := a.Dial(ctx, 1, "control")
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("dialing a site that is not there: %v", err)
		}
		given = strings.Contains(err.Error(), `site "b" does not answer (gateway gw1 of site "b" has not dialed`)
	}
	caller, callee := call(t, a, func() *Services { return g.start().services(1) }, "late")
	if caller.RemoteAddr().String() != "b" || callee.RemoteAddr().String() != "a" {
		t.Errorf("the ends see %v and %v", caller.RemoteAddr(), callee.RemoteAddr())
	}
}

func TestAStreamOutlivesAGatewayAndItsWriter(t *testing.T) {
	g := newGrid(t, twoPairs()).start()
	a, _, caller, callee := connected(t, g)
	want := transporttest.Pattern(1, 3<<20)
	written := make(chan error)
	go func() {
		_, err := caller.Write(want)
		written <- errors.Join(err, a.Close())
	}()
	got := make([]byte, 1<<20)
	if _, err := io.ReadFull(callee, got); err != nil {
		t.Fatal(err)
	}
	busiest := 0
	if g.carried(1) > g.carried(0) {
		busiest = 1
	}
	g.kill(busiest)
	rest, err := io.ReadAll(callee)
	if err = errors.Join(err, <-written); err != nil || !bytes.Equal(append(got, rest...), want) {
		t.Errorf("read %d bytes of %d, or wrong ones: %v", len(got)+len(rest), len(want), err)
	}
}

func TestAStreamNamesTheLastGateway(t *testing.T) {
	g := newGrid(t, onePair()).start()
	_, _, caller, callee := connected(t, g)
	g.kill(0)
	for _, end := range []net.Conn{caller, callee} {
		if _, err := end.Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), `gateway gw0 of site "a"`) {
			t.Errorf("reading at site %v: %v", end.LocalAddr(), err)
		}
	}
}

func TestAnUnreadStreamStallsNoOther(t *testing.T) {
	a, b, unread, _ := connected(t, newGrid(t, onePair()).start())
	flooded := make(chan error)
	go func() {
		_, err := unread.Write(make([]byte, 16<<20))
		flooded <- err
	}()
	caller, callee := call(t, a, func() *Services { return b }, "other")
	go func() {
		_, _ = caller.Write(make([]byte, 1<<20))
		caller.Close()
	}()
	if n, err := io.Copy(io.Discard, callee); n != 1<<20 || err != nil {
		t.Errorf("read %d bytes: %v", n, err)
	}
	if unread.Close(); <-flooded == nil {
		t.Error("a stream that nobody reads took 16 MiB")
	}
	b.Close() // first, or a would wait to deliver the flood
}
