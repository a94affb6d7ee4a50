package metamorphic

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// step is a turn on elements of type T, with its arguments drawn.
type step[T any] struct {
	turn
	draw        func(*rand.Rand) T
	op          mpi.Op[T]
	count, root int
	inPlace     bool
}

// started is a step in flight, and the buffer that it writes.
type started[T any] struct {
	wait   func() error
	result []T
}

const largestBuffer = 18 // as a power of two bytes: past the default eager limit

func stepsOn[T any](draw func(*rand.Rand) T, ops ...mpi.Op[T]) func(turn) (string, finisher) {
	kinds := map[string]func(step[T]) started[T]{
		"shift": step[T].shift, "strided": step[T].strided, "wildcards": step[T].wildcards, "sparse": step[T].sparse,
		"barrier": step[T].barrier, "bcast": step[T].bcast, "reduce": step[T].reduce, "allreduce": step[T].allreduce,
		"reduce-scatter": step[T].reduceScatter, "scan": step[T].scan, "exscan": step[T].exscan,
		"gather": step[T].gather, "scatter": step[T].scatter, "allgather": step[T].allgather,
		"allgatherv": step[T].allgatherv, "alltoall": step[T].alltoall, "alltoallv": step[T].alltoallv,
	}
	names := slices.Sorted(maps.Keys(kinds))
	return func(t turn) (string, finisher) {
		name, element := names[t.shared.IntN(len(names))], reflect.TypeFor[T]()
		s := step[T]{
			turn: t, draw: draw, op: ops[t.shared.IntN(len(ops))], inPlace: t.shared.IntN(3) == 0,
			count: t.shared.IntN(3 + 1<<t.shared.IntN(largestBuffer+1)/int(element.Size())), root: t.shared.IntN(t.Size()),
		}
		flight := kinds[name](s)
		return fmt.Sprintf("%s of %d × %v on %d ranks", name, s.count, element, t.Size()), func() ([]byte, error) {
			if err := flight.wait(); err != nil {
				return nil, err
			}
			return mpi.Pack(nil, flight.result)
		}
	}
}

// fill makes buffers for receiving too, so that what must stay untouched is compared.
func (s step[T]) fill(count int) []T {
	data := make([]T, count)
	for i := range data {
		data[i] = s.draw(s.own)
	}
	return data
}

func (s step[T]) sendAndRecv(count int) (send, recv []T) {
	if send = s.fill(count); s.inPlace {
		return send, send
	}
	return send, s.fill(count)
}

// oneAndAll returns a block, and a buffer of one block for each rank.
func (s step[T]) oneAndAll() (one, all []T) {
	block := (s.count + s.Size() - 1) / s.Size()
	if all = s.fill(block * s.Size()); s.inPlace {
		return all[block*s.Rank():][:block], all
	}
	return s.fill(block), all
}

// counts returns a length for each rank, and their total.
func (s step[T]) counts(random *rand.Rand) (counts []int, total int) {
	for range s.Size() {
		n := random.IntN(2*s.count/s.Size()+2) * min(1, random.IntN(4))
		counts, total = append(counts, n), total+n
	}
	return counts, total
}

func finished[T any](result []T, err error) started[T] {
	return started[T]{func() error { return err }, result}
}

func awaiting[T any](result []T, requests ...mpi.Request) started[T] {
	return started[T]{func() error { return mpi.Waitall(requests...) }, result}
}

// anyForm runs a collective blocking, non-blocking, or twice as a persistent one.
func (s step[T]) anyForm(result []T, block func() error, start func() mpi.Request, plan func() (*mpi.Persistent, error)) started[T] {
	switch s.shared.IntN(3) {
	case 0:
		return finished(result, block())
	case 1:
		return awaiting(result, start())
	}
	p, err := plan()
	if err == nil {
		err = errors.Join(p.Start(), mpi.Waitall(p.Request()), p.Start())
	}
	if err != nil {
		return finished(result, err)
	}
	return awaiting(result, p.Request())
}

func (s step[T]) neighbours() (to, from int) {
	return (s.Rank() + s.root) % s.Size(), (s.Rank() - s.root + s.Size()) % s.Size()
}

// shift sends several messages with one tag, whose order the result shows.
func (s step[T]) shift() started[T] {
	to, from := s.neighbours()
	sends := []func([]T, int, int, ...mpi.Datatype[T]) mpi.Request{s.Isend[T], s.Issend[T], s.Ibsend[T]}
	recv := s.fill(3 * (s.count + 1))
	var requests []mpi.Request
	for slot := range slices.Chunk(recv, s.count+1) {
		send := sends[s.own.IntN(len(sends))]
		requests = append(requests, send(s.fill(s.count>>s.own.IntN(12)), to, s.tag), s.Irecv(slot, from, s.tag))
	}
	return awaiting(recv, requests...)
}

func (s step[T]) strided() started[T] {
	to, from := s.neighbours()
	pairs := s.count / 2
	recv := s.fill(3 * pairs)
	_, err := s.Sendrecv(s.fill(4*pairs), to, s.tag, recv, from, s.tag, mpi.Vector[T](2*pairs, 1, 2), mpi.Vector[T](pairs, 2, 3))
	return finished(recv, err)
}

// wildcards files messages by source, so that their order of arrival does not show.
func (s step[T]) wildcards() started[T] {
	send := s.Isend(s.fill(s.own.IntN(s.count+1)), s.root, s.tag)
	bySource := make([][]T, s.Size())
	for i := 0; s.Rank() == s.root && i < s.Size(); i++ {
		data, status, err := s.RecvAlloc[T](mpi.AnySource, s.tag)
		if err != nil {
			return finished(data, err)
		}
		bySource[status.Source] = data
	}
	return awaiting(slices.Concat(bySource...), send)
}

func (s step[T]) sparse() started[T] {
	out := map[int][]T{}
	for range s.own.IntN(3) {
		out[s.own.IntN(s.Size())] = s.fill(s.count)
	}
	in, err := s.SparseExchange(out)
	var result []T
	for _, source := range slices.Sorted(maps.Keys(in)) {
		result = append(result, in[source]...)
	}
	return finished(result, err)
}

func (s step[T]) barrier() started[T] { return s.anyForm(nil, s.Barrier, s.Ibarrier, s.BarrierInit) }

func (s step[T]) bcast() started[T] {
	buf := s.fill(s.count)
	return s.anyForm(buf,
		func() error { return s.Bcast(buf, s.root) },
		func() mpi.Request { return s.Ibcast(buf, s.root) },
		func() (*mpi.Persistent, error) { return s.BcastInit(buf, s.root) })
}

// forms are the three methods of a collective whose last argument is an A.
type forms[T, A any] struct {
	block func(send, recv []T, last A) error
	start func(send, recv []T, last A) mpi.Request
	plan  func(send, recv []T, last A) (*mpi.Persistent, error)
}

func (f forms[T, A]) run(s step[T], send, recv []T, last A) started[T] {
	return s.anyForm(recv,
		func() error { return f.block(send, recv, last) },
		func() mpi.Request { return f.start(send, recv, last) },
		func() (*mpi.Persistent, error) { return f.plan(send, recv, last) })
}

func (s step[T]) allreduce() started[T] {
	send, recv := s.sendAndRecv(s.count)
	return forms[T, mpi.Op[T]]{s.Allreduce[T], s.Iallreduce[T], s.AllreduceInit[T]}.run(s, send, recv, s.op)
}

func (s step[T]) scan() started[T] {
	send, recv := s.sendAndRecv(s.count)
	return forms[T, mpi.Op[T]]{s.Scan[T], s.Iscan[T], s.ScanInit[T]}.run(s, send, recv, s.op)
}

func (s step[T]) exscan() started[T] {
	send, recv := s.sendAndRecv(s.count)
	return forms[T, mpi.Op[T]]{s.Exscan[T], s.Iexscan[T], s.ExscanInit[T]}.run(s, send, recv, s.op)
}

func (s step[T]) reduce() started[T] {
	send, recv := s.sendAndRecv(s.count)
	return s.anyForm(recv,
		func() error { return s.Reduce(send, recv, s.op, s.root) },
		func() mpi.Request { return s.Ireduce(send, recv, s.op, s.root) },
		func() (*mpi.Persistent, error) { return s.ReduceInit(send, recv, s.op, s.root) })
}

func (s step[T]) reduceScatter() started[T] {
	counts, total := s.counts(s.shared)
	send, recv := s.fill(total), s.fill(counts[s.Rank()])
	return s.anyForm(recv,
		func() error { return s.ReduceScatter(send, recv, counts, s.op) },
		func() mpi.Request { return s.IreduceScatter(send, recv, counts, s.op) },
		func() (*mpi.Persistent, error) { return s.ReduceScatterInit(send, recv, counts, s.op) })
}

func (s step[T]) gather() started[T] {
	send, recv := s.oneAndAll()
	return s.anyForm(recv,
		func() error { return s.Gather(send, recv, s.root) },
		func() mpi.Request { return s.Igather(send, recv, s.root) },
		func() (*mpi.Persistent, error) { return s.GatherInit(send, recv, s.root) })
}

func (s step[T]) scatter() started[T] {
	recv, send := s.oneAndAll()
	return s.anyForm(recv,
		func() error { return s.Scatter(send, recv, s.root) },
		func() mpi.Request { return s.Iscatter(send, recv, s.root) },
		func() (*mpi.Persistent, error) { return s.ScatterInit(send, recv, s.root) })
}

func (s step[T]) allgather() started[T] {
	send, recv := s.oneAndAll()
	return s.anyForm(recv,
		func() error { return s.Allgather(send, recv) },
		func() mpi.Request { return s.Iallgather(send, recv) },
		func() (*mpi.Persistent, error) { return s.AllgatherInit(send, recv) })
}

func (s step[T]) allgatherv() started[T] {
	counts, total := s.counts(s.shared)
	send, recv := s.fill(counts[s.Rank()]), mpi.Parts[T]{Data: s.fill(total), Counts: counts}
	return s.anyForm(recv.Data,
		func() error { return s.Allgatherv(send, recv) },
		func() mpi.Request { return s.Iallgatherv(send, recv) },
		func() (*mpi.Persistent, error) { return s.AllgathervInit(send, recv) })
}

func (s step[T]) alltoall() started[T] {
	send, recv := s.sendAndRecv((s.count + s.Size() - 1) / s.Size() * s.Size())
	return s.anyForm(recv,
		func() error { return s.Alltoall(send, recv) },
		func() mpi.Request { return s.Ialltoall(send, recv) },
		func() (*mpi.Persistent, error) { return s.AlltoallInit(send, recv) })
}

func (s step[T]) alltoallv() started[T] {
	counts, total := s.counts(s.own)
	recv, err := s.AlltoallParts(mpi.Parts[T]{Data: s.fill(total), Counts: counts})
	return finished(recv.Data, err)
}
