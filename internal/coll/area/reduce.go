package area

import (
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// A Reduction is one member's part in one.
type Reduction struct {
	Op         *reduce.Op
	Kernel     reduce.Kernel
	Send, Recv datatype.Buffer // Recv is unused on those that get no result
	Root       int             // or Everyone
	Dense      bool            // the memory of any number of elements is their wire form, from Base on

	// Starts makes it a reduce-scatter: member i gets the elements from Starts[i] to
	// Starts[i+1]. Recv must then be apart from Send.
	Starts []int

	// Temporaries are those that Scratch asks for. None is longer than Send, since a
	// type may span much of the address space, and cannot be repeated then.
	Temporaries []datatype.Buffer
}

const (
	// MaxElement is the most bytes of an element.
	MaxElement = CellSize

	// sharedWorkFrom is how many bytes a member may read in vain before it pays to take a second step.
	sharedWorkFrom = 16 << 10

	// several stands in for the root of elements that a reduce-scatter gives to more than one member.
	several = Everyone - 1
)

// A span is a range of elements, of bytes or of members.
type span struct{ from, to int }

func (s span) len() int { return max(0, s.to-s.from) }

func (s span) within(other span) span { return span{max(s.from, other.from), min(s.to, other.to)} }

// A segment is the elements of a reduction that go through the area together.
type segment struct {
	*Reduction
	first, count int
	root, named  int // who gets the result, and what notices say of that

	wanted span // by this member, counted from first
	skip   int  // the elements of Recv that come before those
}

func (s *segment) own(elements span) datatype.Buffer {
	return s.Send.Sub(s.first+elements.from, elements.len())
}

// perStep returns how many elements go into a step of so many bytes.
func (r *Reduction) perStep(bytes int) int {
	if r.Send.Size() > bytes {
		return bytes / r.Send.Type.Size()
	}
	return max(r.Send.Count, 1)
}

// readsInVain reports whether a member that reads so many bytes of all others had better share the work.
func (a *Area) readsInVain(bytes int) bool { return (a.Members-2)*min(bytes, MaxPost) > sharedWorkFrom }

// Reduce combines the members' Send into the Recv of the root, of Everyone, or of each in part.
func (a *Area) Reduce(r *Reduction) (err error) {
	if bytes := r.Send.Size(); r.Root == Everyone && 0 < bytes && bytes <= tileSize && !a.Relayed && !a.readsInVain(bytes) {
		// The commonest call of all is reduceWhole without the segments.
		if err = a.post(r.Send, part{size: bytes}, 0); err == nil {
			err = a.expectAll(r.Send, 0)
		}
		if err == nil {
			err = a.combineAll(r)
		}
		return a.end(err)
	}
	s := segment{Reduction: r, root: r.Root, named: max(r.Root, 0)}
	sharesWork, stride := a.readsInVain(r.Send.Size()), a.stride()
	if sharesWork {
		stride = MaxPost
	}
	if a.namesCounts = r.Starts != nil; a.namesCounts {
		longest := 0
		for member, start := range r.Starts[1:] {
			longest, s.named = max(longest, start-r.Starts[member]), (s.named*31+start%digests)%digests
		}
		// Those that want short blocks have their shares already.
		sharesWork = sharesWork && (a.termEnds != nil || longest*r.Send.Type.Size() > MaxPost/(a.Members-2))
	}
	for stride = r.perStep(stride); err == nil && (s.first == 0 || s.first < r.Send.Count); s.first += stride {
		s.count = min(stride, r.Send.Count-s.first)
		if s.findWanted(a.Me); sharesWork {
			err = a.reduceInShares(&s)
		} else {
			err = a.reduceWhole(&s)
		}
	}
	a.namesCounts = false
	return a.end(err)
}

// digests is a prime that fits the root of a notice.
const digests = 65521

func (s *segment) findWanted(me int) {
	if s.Starts == nil {
		if s.root == me || s.root == Everyone {
			s.wanted, s.skip = span{0, s.count}, s.first
		}
		return
	}
	s.wanted = span{s.Starts[me] - s.first, s.Starts[me+1] - s.first}.within(span{0, s.count})
	s.skip, s.root = s.first+s.wanted.from-s.Starts[me], several
	if next, _ := slices.BinarySearch(s.Starts, s.first+1); s.count > 0 && s.Starts[next] >= s.first+s.count {
		s.root = next - 1
	}
}

// reduceWhole has each member that wants the result of some elements work out all of it.
func (a *Area) reduceWhole(s *segment) error {
	size := s.Send.Type.Size()
	p := part{s.first * size, s.count * size}
	if a.Me == s.root {
		p.size = 0
	}
	err := a.post(s.Send, p, s.named)
	if err == nil && (a.Me == s.root || s.root == several || s.root == Everyone && a.leader() == a.Me) {
		if err = a.expectAll(s.Send, s.named); err == nil {
			err = a.combine(s.Reduction, halves(span{0, a.Members}), s.Recv.Sub(s.skip, s.wanted.len()), s.own(s.wanted), s.wanted.from, nil)
		}
	}
	if err == nil && a.Relayed && s.root == Everyone {
		err = a.relay(s.Recv.Sub(s.first, s.count))
	}
	return err
}
