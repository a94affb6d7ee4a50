package rma

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

var (
	pairs   = mpitest.RanksPerProcess(2)
	overTCP = []mpitest.Option{mpitest.Setting("transport", "tcp"), pairs}
)

// In all but the first, some ranks share a process and others do not.
func jobs() map[string][]mpitest.Option {
	all := map[string][]mpitest.Option{
		"one process": nil,
		"delayed":     {mpitest.Delays(1), pairs},
		"tcp":         overTCP,
		"checked":     {mpitest.Setting("check", "true"), mpitest.Delays(3), pairs},
		"gateways":    {mpitest.Sites(2), mpitest.RanksPerProcess(1)},
	}
	if runtime.GOOS == "linux" {
		all["shm"] = []mpitest.Option{mpitest.Setting("transport", "shm"), pairs}
	}
	if job.HasLibfabric {
		all["ofi"] = []mpitest.Option{mpitest.Setting("transport", "ofi"), pairs}
	}
	return all
}

// A rig is a window whose elements start at an index that depends on the rank.
type rig[T any] struct {
	*mpi.Win[T]
	world  *mpi.Comm
	mine   []T
	starts []int
}

const (
	created   = "created"
	allocated = "allocated"
	shared    = "shared"
	dynamic   = "dynamic"
)

func newRig[T any](t testing.TB, world *mpi.Comm, flavor string, length int) *rig[T] {
	r := &rig[T]{world: world, mine: make([]T, length), starts: make([]int, world.Size())}
	var err error
	switch flavor {
	case created:
		r.Win, err = world.WinCreate(r.mine)
	case allocated:
		r.Win, err = world.WinAllocate[T](length)
	case shared:
		r.Win, err = world.WinAllocateShared[T](length)
	case dynamic:
		r.Win, err = world.WinCreateDynamic[T]()
	}
	must(t, err)
	if flavor != dynamic {
		r.mine = r.Local()
		return r
	}
	for range world.Rank() { // so that indices differ
		_, err = r.Attach(make([]T, 1))
		must(t, err)
	}
	start, err := r.Attach(r.mine)
	must(t, err, world.Allgather([]int{start}, r.starts))
	return r
}

// everywhere runs a body on four ranks, for each job and each flavor that it can have.
func everywhere[T any](t *testing.T, length func(rank int) int, body func(t testing.TB, r *rig[T])) {
	for name, options := range jobs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
				for _, flavor := range []string{created, allocated, shared, dynamic} {
					if flavor == shared && (name == "gateways" || runtime.GOOS != "linux" && options != nil) {
						continue
					}
					r := newRig[T](t, world, flavor, length(world.Rank()))
					body(t, r)
					if err := r.Free(); err != nil || t.Failed() {
						return errors.Join(errors.New("in the "+flavor+" window"), err)
					}
				}
				return nil
			}, append([]mpitest.Option{mpitest.Unchecked()}, options...)...)
		})
	}
}

func all(length int) func(int) int { return func(int) int { return length } }

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, class error, words string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q with %q", err, class, words)
	}
}

func groupOf(t testing.TB, world *mpi.Comm, ranks ...int) mpi.Group {
	g, err := world.Group().Incl(ranks...)
	must(t, err)
	return g
}

// run runs a body on two processes of two ranks, which reach each other by orders alone.
func run(t *testing.T, body func(t testing.TB, world *mpi.Comm)) {
	t.Helper()
	mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
		body(t, world)
		return nil
	}, overTCP...)
}
