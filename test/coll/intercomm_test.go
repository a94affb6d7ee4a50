package coll

import (
	"errors"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// A bridgeEnd is one rank's side of an intercommunicator between world ranks
// below a boundary and the rest.
type bridgeEnd struct {
	trial
	world, first, remoteFirst int // world ranks: its own, and the first of each group
}

func join(world *mpi.Comm, boundary int) (b bridgeEnd, err error) {
	b = bridgeEnd{world: world.Rank(), remoteFirst: boundary}
	if world.Rank() >= boundary {
		b.first, b.remoteFirst = boundary, 0
	}
	local, err := world.Split(b.first, 0)
	if err == nil {
		b.Comm, err = local.IntercommCreate(0, world, b.remoteFirst, 0)
	}
	return b, err
}

func (b bridgeEnd) remoteFolded(count int) []uint64 {
	return b.folded(b.remoteFirst, b.remoteFirst+b.RemoteSize(), count)
}

// fromRemote lays out what each remote rank has for a peer.
func (b bridgeEnd) fromRemote(peer int, count func(world int) int) mpi.Parts[uint64] {
	return b.parts(b.RemoteSize(), false, func(i int) []uint64 { return data(b.remoteFirst+i, peer, count(b.remoteFirst+i)) })
}

func (b bridgeEnd) forRemote(count func(world int) int) mpi.Parts[uint64] {
	return b.parts(b.RemoteSize(), false, func(i int) []uint64 { return data(b.world, b.remoteFirst+i, count(b.remoteFirst+i)) })
}

func filled(what string, got, want []uint64) func(error) error {
	return func(err error) error { return is(what, want)(got, err) }
}

func (b bridgeEnd) rootless() error {
	three, own := func(int) int { return 3 }, func(int) int { return b.world % 3 }
	mine, total := data(b.world, 0, 3), b.Size()*b.RemoteSize()
	sum, all, swapped, share := blank(3), blank(3*b.RemoteSize()), blank(3*b.RemoteSize()), blank(b.RemoteSize())
	uneven, gathered := b.fromRemote(b.world, func(w int) int { return w % 3 }), b.fromRemote(0, func(w int) int { return w % 3 })
	data := func(p mpi.Parts[uint64], err error) ([]uint64, error) { return append([]uint64(nil), p.Data...), err }
	return errors.Join(
		b.barrier(),
		filled("Allreduce", sum, b.remoteFolded(3))(second(b.Iallreduce(mine, sum, b.op()).Wait())),
		filled("Allgather", all, b.fromRemote(0, three).Data)(b.Allgather(mine, all)),
		filled("Alltoall", swapped, b.fromRemote(b.world, three).Data)(b.Alltoall(b.forRemote(three).Data, swapped)),
		is("AlltoallParts", uneven.Data)(data(b.AlltoallParts(b.forRemote(own)))),
		is("AllgatherParts", gathered.Data)(data(b.AllgatherParts(mine[:b.world%3]))),
		filled("ReduceScatterBlock", share, b.remoteFolded(total)[b.Rank()*len(share):][:len(share)])(
			b.ReduceScatterBlock(b.folded(b.world, b.world+1, total), share, b.op())),
		is("SparseExchange", onlyIf(b.Rank() == 0, b.RemoteSize()))(length(b.SparseExchange(map[int][]uint64{0: mine}))),
		wantClass("Scan", b.Scan(mine, sum, mpi.Sum), mpi.ErrComm),
		wantClass("in place", b.Allreduce(sum, sum, mpi.Sum), mpi.ErrBuffer),
		wantClass("no such root", b.Bcast(sum, b.RemoteSize()), mpi.ErrRoot),
	)
}

func length[T any](m map[int]T, err error) (int, error) { return len(m), err }

func (b bridgeEnd) rooted(worldRoot int) error {
	root, isRoot := worldRoot-b.remoteFirst, worldRoot == b.world
	facing := root >= 0 && root < b.RemoteSize()
	if isRoot {
		root = mpi.Root
	} else if !facing {
		root = mpi.ProcNull
	}
	or := func(condition bool, values []uint64) []uint64 {
		if condition {
			return values
		}
		return blank(len(values))
	}
	three := func(int) int { return 3 }
	mine, buf, sum, all, share := data(b.world, 0, 3), or(isRoot, data(worldRoot, 0, 3)), blank(3), blank(3*b.RemoteSize()), blank(3)
	return errors.Join(
		filled("Bcast", buf, or(isRoot || facing, data(worldRoot, 0, 3)))(b.Bcast(buf, root)),
		filled("Reduce", sum, or(isRoot, b.remoteFolded(3)))(b.Reduce(mine, sum, b.op(), root)),
		filled("Gather", all, or(isRoot, b.fromRemote(0, three).Data))(b.Gather(mine, all, root)),
		filled("Scatter", share, or(facing, data(worldRoot, b.world, 3)))(b.Scatter(b.forRemote(three).Data, share, root)),
		is("BcastValue", onlyIf(isRoot || facing, "root"))(b.BcastValue(onlyIf(isRoot, "root"), root)),
		is("GatherValue", onlyIf(isRoot, slices.Repeat([]string{"x"}, b.RemoteSize())))(b.GatherValue("x", root)),
	)
}

func TestCollectivesBetweenTwoGroups(t *testing.T) {
	for i, s := range []setup{
		{blocks: oneProcess(2)}, {blocks: oneHost(5), settings: map[string]string{"eager-limit": "0"}}, {blocks: interleaved},
	} {
		s.run(t, func(world *mpi.Comm) error {
			b, err := join(world, []int{1, 1, 8}[i])
			for root := 0; root < world.Size() && err == nil; root += stride {
				b.ordered, b.form = root%2 == 0, form(root%int(forms))
				err = errors.Join(b.rooted(root), b.rootless())
			}
			return err
		})
	}
}
