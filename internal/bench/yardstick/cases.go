package yardstick

import (
	"bytes"
	"errors"
	"unsafe"

	"github.com/navette-mpi/navette/mpi"
)

// yardstick is one rank's state. Two-party cases use rank 0 and the last rank.
type yardstick struct {
	world            *mpi.Comm
	rank, size, peer int // peer is ProcNull outside the pair
	out, in          []byte
	requests         []mpi.Request
	value            []int32
	everyOther       map[int]mpi.Datatype[float64] // by count
	counter          counter

	rounds   int  // never restarts, so that stale data cannot pass a check
	thorough bool // in the untimed round, which checks all data
	err      error
}

func newYardstick(world *mpi.Comm) *yardstick {
	y := &yardstick{
		world: world, rank: world.Rank(), size: world.Size(), peer: mpi.ProcNull,
		out: make([]byte, maxBytes), in: make([]byte, maxBytes),
		requests: make([]mpi.Request, maxDepth), value: make([]int32, 1), everyOther: map[int]mpi.Datatype[float64]{},
	}
	if y.rank == 0 || y.rank == y.size-1 {
		y.peer = y.size - 1 - y.rank
	}
	fill(y.out, 1) // untouched pages would all be the kernel's one zero page
	fill(y.in, 1)
	return y
}

// view is sound for the large, pointer-free buffers here, which are aligned to pages.
func view[T int32 | float64](b []byte, count int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), count)
}

// fill stands in for memset, as a loop over bytes is far slower.
func fill(b []byte, value int) {
	const block = 4096
	word := uint64(byte(value)) * 0x0101010101010101
	head := unsafe.Slice((*uint64)(unsafe.Pointer(&b[0])), min(len(b), 64)/8)
	for i := range head {
		head[i] = word
	}
	for done := 8 * len(head); done < len(b); {
		done += copy(b[done:], b[:min(done, block)])
	}
}

var errWrongResult = errors.New("wrong result")

func (y *yardstick) check(err error) {
	if err != nil && y.err == nil {
		y.err = err
	}
}

func (y *yardstick) received(_ mpi.Status, err error) { y.check(err) }

func (y *yardstick) require(ok bool) {
	if !ok {
		y.check(errWrongResult)
	}
}

func (y *yardstick) requireFilled(data []byte, value int) {
	last := len(data) - 1
	y.require(data[0] == byte(value) && data[last] == byte(value) && (!y.thorough || bytes.Equal(data[1:], data[:last])))
}

// pingpong writes the payload afresh each round, as an application would.
func (y *yardstick) pingpong(size, round int) {
	if y.peer == mpi.ProcNull {
		return
	}
	out, in := y.out[:size], y.in[:size]
	if y.rank == 0 {
		fill(out, round)
		y.check(y.world.Send(out, y.peer, 1))
		y.received(y.world.Recv(in, y.peer, 1))
	} else {
		y.received(y.world.Recv(in, y.peer, 1))
		y.check(y.world.Send(in, y.peer, 1))
	}
	y.requireFilled(in, round)
}

func (y *yardstick) stream(size, round int) {
	if y.peer == mpi.ProcNull {
		return
	}
	for i := range window {
		if y.rank != 0 {
			y.requests[i] = y.world.Irecv(y.in[i*size:][:size], y.peer, 2)
			continue
		}
		out := y.out[i*size:][:size]
		if y.thorough {
			fill(out, round+i)
		}
		out[0], out[size-1] = byte(round+i), byte(round+i)
		y.requests[i] = y.world.Isend(out, y.peer, 2)
	}
	y.check(mpi.Waitall(y.requests[:window]...))
	if y.rank == 0 {
		y.received(y.world.Recv[byte](nil, y.peer, 3))
		return
	}
	for i := range window {
		y.requireFilled(y.in[i*size:][:size], round+i)
	}
	y.check(y.world.Send[byte](nil, y.peer, 3))
}

func (y *yardstick) posted(depth, round int)   { y.postedFrom(y.peer, depth, round) }
func (y *yardstick) wildcard(depth, round int) { y.postedFrom(mpi.AnySource, depth, round) }

// postedFrom has messages arrive in the reverse of the order their receives were posted.
func (y *yardstick) postedFrom(source, depth, round int) {
	if y.peer == mpi.ProcNull {
		return
	}
	if y.rank == 0 {
		y.received(y.world.Recv[byte](nil, y.peer, maxDepth))
		for tag := depth - 1; tag >= 0; tag-- {
			y.value[0] = int32(tag + round)
			y.check(y.world.Send(y.value, y.peer, tag))
		}
		return
	}
	slots := view[int32](y.in, depth)
	for tag := range slots {
		y.requests[tag] = y.world.Irecv(slots[tag:tag+1], source, tag)
	}
	y.check(y.world.Send[byte](nil, y.peer, maxDepth))
	y.check(mpi.Waitall(y.requests[:depth]...))
	for tag, value := range slots {
		y.require(value == int32(tag+round))
	}
}

// unexpected has all messages arrive first, to be received newest first.
func (y *yardstick) unexpected(depth, round int) {
	if y.peer == mpi.ProcNull {
		return
	}
	if y.rank == 0 {
		values := view[int32](y.out, depth)
		for tag := range values {
			values[tag] = int32(tag + round)
			y.requests[tag] = y.world.Isend(values[tag:tag+1], y.peer, tag)
		}
		y.check(mpi.Waitall(y.requests[:depth]...))
		y.received(y.world.Recv[byte](nil, y.peer, maxDepth))
		return
	}
	for tag := depth - 1; tag >= 0; tag-- {
		y.received(y.world.Recv(y.value, y.peer, tag))
		y.require(y.value[0] == int32(tag+round))
	}
	y.check(y.world.Send[byte](nil, y.peer, maxDepth))
}

func (y *yardstick) strided(size, round int) {
	if y.peer == mpi.ProcNull {
		return
	}
	count := size / 8
	from, to := view[float64](y.out, 2*count), view[float64](y.in, 2*count)
	last := 2 * (count - 1)
	first := last
	if y.thorough {
		first, y.everyOther[count] = 0, mpi.Vector[float64](count, 1, 2)
	}
	for i := first; i <= last; i += 2 {
		from[i] = float64(round + i)
	}
	layout := y.everyOther[count]
	y.received(y.world.Sendrecv(from, y.peer, 4, to, y.peer, 4, layout, layout))
	for i := first; i <= last; i += 2 {
		y.require(to[i] == float64(round+i))
	}
}

func (y *yardstick) barrier(_, _ int) { y.check(y.world.Barrier()) }

func (y *yardstick) bcast(size, round int) {
	root, data := round%y.size, y.in[:size]
	if y.rank == root {
		fill(data, round)
	}
	y.check(y.world.Bcast(data, root))
	y.requireFilled(data, round)
}

func (y *yardstick) allreduce(size, round int) {
	count := size / 8
	from, to, block := view[float64](y.out, count), view[float64](y.in, count), min(count, 512)
	for i := range block {
		from[i] = float64(round + y.rank)
	}
	for i := block; i < count; i += block {
		copy(from[i:], from[:block])
	}
	y.check(y.world.Allreduce(from, to, mpi.Sum))
	sum := float64(round)*float64(y.size) + float64(y.size*(y.size-1)/2)
	if !y.thorough {
		to = to[count-1:]
	}
	for _, value := range to {
		y.require(value == sum)
	}
}

func (y *yardstick) alltoall(size, round int) {
	out, in := y.out[:size*y.size], y.in[:size*y.size]
	fill(out, round+y.rank)
	y.check(y.world.Alltoall(out, in))
	for from := range y.size {
		y.requireFilled(in[from*size:][:size], round+from)
	}
}

func (y *yardstick) split(_, _ int) {
	reversed, err := y.world.Split(0, -y.rank)
	y.check(err)
	y.require(reversed != nil && reversed.Rank() == y.size-1-y.rank)
	y.check(reversed.Free())
}
