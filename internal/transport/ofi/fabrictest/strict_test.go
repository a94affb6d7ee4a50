package fabrictest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// scene is a valid write from one endpoint to another, which a test spoils.
type scene struct {
	from, to      *Strict
	local, remote []byte
	op            fabric.Op
}

func register(s *Strict, memory []byte, access fabric.Access, key uint64) (fabric.Region, uint64) {
	region, _ := s.Register(memory, access, key)
	if s.demands(fabric.Endpoint) {
		_ = region.Enable()
	}
	return region, region.Key()
}

func TestEachBreachIsCaught(t *testing.T) {
	const all = fabric.Local | fabric.VirtualAddress | fabric.Allocated | fabric.ProviderKey | fabric.Endpoint
	for _, c := range []struct {
		modes fabric.Modes
		want  string
		spoil func(*scene)
	}{
		{all, "", func(*scene) {}},
		{0, "", func(s *scene) { s.op.Region = nil }},
		{fabric.Local, "is not registered for it", func(s *scene) { s.op.Region = nil }},
		{fabric.Local, "is not registered for it", func(s *scene) { s.op.Memory = make([]byte, 8) }},
		{fabric.Local, "is not registered for it", func(s *scene) { s.op.Region.Close() }},
		{fabric.Local, "is not registered for it", func(s *scene) { s.op.Region, _ = register(s.from, s.local, fabric.Incoming, 3) }},
		{fabric.Endpoint, "is not registered for it", func(s *scene) { s.op.Region, _ = s.from.Register(s.local, fabric.Outgoing, 3) }},
		{fabric.Endpoint, "before it was enabled", func(s *scene) { r, _ := s.from.Register(s.local, fabric.Outgoing, 3); r.Key() }},
		{fabric.VirtualAddress, "target of a write", func(s *scene) { s.op.Remote.Address = 0 }},
		{0, "target of a write", func(s *scene) { s.op.Remote.Address = uint64(fabric.AddressOf(s.remote)) }},
		{0, "target of a write", func(s *scene) { s.op.Remote.Address++ }},
		{fabric.ProviderKey, "target of a write", func(s *scene) { s.op.Remote.Key = 2 }},
		{0, "target of a write", func(s *scene) { _, s.op.Remote.Key = register(s.to, s.remote, fabric.RemoteRead, 3) }},
		{0, "over 32 bits", func(s *scene) { register(s.to, s.remote, fabric.RemoteRead, 1<<32) }},
		{0, "in use twice", func(s *scene) { register(s.from, s.local, fabric.Outgoing, 1) }},
		{0, "posted twice", func(s *scene) { _ = s.from.Post(&s.op) }},
		{0, "closed under an operation", func(s *scene) { _ = s.from.Post(new(s.op)); s.op.Region.Close(); s.op.Region = nil }},
	} {
		var breaches []string
		checker := &Checker{Breach: func(format string, args ...any) { breaches = append(breaches, fmt.Sprintf(format, args...)) }}
		network := &Network{Modes: c.modes}
		s := &scene{from: checker.Wrap(network.Open()), to: checker.Wrap(network.Open()), local: make([]byte, 8), remote: make([]byte, 8)}
		s.op = fabric.Op{Kind: fabric.Write, Memory: s.local}
		s.op.Peer, _ = s.from.Insert(s.to.Info().Name)
		s.op.Region, _ = register(s.from, s.local, fabric.Outgoing, 1)
		if _, s.op.Remote.Key = register(s.to, s.remote, fabric.RemoteWrite, 2); c.modes&fabric.VirtualAddress != 0 {
			s.op.Remote.Address = uint64(fabric.AddressOf(s.remote))
		}
		c.spoil(s)
		_ = s.from.Post(&s.op)
		if got := strings.Join(breaches, "; "); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("in modes %05b the breaches are %q; want %q", c.modes, got, c.want)
		}
	}
}
