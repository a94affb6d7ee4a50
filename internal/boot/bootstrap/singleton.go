package bootstrap

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"runtime"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
)

// singleton is the session of a process that is a whole job.
type singleton struct {
	membership Membership
	card       []byte
	failed     sync.Once
}

// newSingleton is told whether a rank of another job has started this process.
func newSingleton(nested bool) (Session, error) {
	name, _ := os.Hostname() // only ever shown to people
	world, err := placement.New(placement.Job(mathrand.Uint32()),
		[]placement.Block{{Processes: 1, RanksPerProcess: 1}},
		[]placement.Host{{Name: name, Cores: min(runtime.NumCPU(), resource.CPUQuota(os.DirFS("/")))}})
	if err != nil {
		return nil, err
	}
	secret := make([]byte, secretSize)
	rand.Read(secret)
	return &singleton{membership: Membership{Self: world.Process(0), Map: world, Secret: secret, Nested: nested}}, nil
}

func (s *singleton) Membership() Membership { return s.membership }

func (s *singleton) Publish(card []byte) error {
	s.card = card
	return nil
}

func (s *singleton) Lookup(_ context.Context, peer placement.Process) ([]byte, error) {
	if peer != s.membership.Self {
		return nil, notInJob(peer)
	}
	return s.card, nil
}

func (s *singleton) Fail(f Failure) {
	s.failed.Do(func() {
		fmt.Fprint(os.Stderr, f.line(s.membership))
	})
}

func (s *singleton) Close() error { return nil }

func notInJob(peer placement.Process) error {
	return fault.New(fault.Rank, "process %d of job %08x is not part of this job", peer.Index, peer.Job)
}
