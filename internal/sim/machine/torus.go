package machine

import (
	"cmp"
	"slices"
)

// A Torus joins each node to two neighbours along each axis.
type Torus struct {
	Shape      []int
	Partitions [][]int // smaller shapes; a job gets the smallest that holds it
	MeshBelow  int     // a shape of fewer nodes does not wrap around
}

const torusLetters = "XYZUVW"

func (t *Torus) check() error {
	err := cmp.Or(
		checkLengths("torus.shape", t.Shape, 1, len(torusLetters)),
		checkSize("torus.shape", append([]int{2 * len(t.Shape)}, t.Shape...)...),
		checkCount("torus.mesh-below", t.MeshBelow, 0, maxLinks),
	)
	if err != nil {
		return err
	}
	for _, part := range t.Partitions {
		fits := len(part) == len(t.Shape)
		for axis := 0; fits && axis < len(part); axis++ {
			fits = part[axis] >= 1 && part[axis] <= t.Shape[axis]
		}
		if !fits {
			return badKey("torus.partitions", "has %v, which is not a part of the shape %v", part, t.Shape)
		}
	}
	return nil
}

func (t *Torus) holding(nodes int) *torus {
	shape := t.Shape
	for _, part := range t.Partitions {
		if size := product(part); size >= nodes && size < product(shape) {
			shape = part
		}
	}
	return &torus{slices.Clone(shape), product(shape) >= t.MeshBelow}
}

// torus numbers nodes with X fastest. Each owns the links that leave it.
type torus struct {
	shape []int
	wraps bool
}

func (t *torus) axes() (letters string, lengths []int) { return torusLetters[:len(t.shape)], t.shape }

func (t *torus) links() int { return product(t.shape) * 2 * len(t.shape) }

func (*torus) kindOf(int32) LinkKind { return Local }

func (t *torus) String() string {
	if t.wraps {
		return "torus"
	}
	return "mesh"
}

// route finishes one axis before the next, each the shorter way round. Half-way
// round, even and odd nodes go opposite ways, so both directions carry the same.
func (t *torus) route(links []int32, from, to int) []int32 {
	node, stride := from, 1
	for axis, length := range t.shape {
		at, goal := from%length, to%length
		from, to = from/length, to/length
		step, side := 1, 0
		if t.backwards(at, goal, length) {
			step, side = -1, 1
		}
		for at != goal {
			links = append(links, int32((node*len(t.shape)+axis)*2+side))
			next := at + step
			if next == length || next < 0 {
				next -= step * length
			}
			node, at = node+(next-at)*stride, next
		}
		stride *= length
	}
	return links
}

func (t *torus) backwards(at, goal, length int) bool {
	if !t.wraps {
		return goal < at
	}
	ahead := (goal - at + length) % length
	return 2*ahead > length || 2*ahead == length && at%2 == 1
}
