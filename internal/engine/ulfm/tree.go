package ulfm

import (
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// A tree joins the live members of a communicator. It is a heap in which
// each hangs under its nearest live ancestor, or failing that under the first
// live member, the root. Ranks that know of the same deaths see the same tree.
type tree struct {
	members *group.Group
	isDead  func(placement.Endpoint) bool
}

const (
	treeFanOut = 8
	noParent   = -1
)

func (t tree) dead(i int) bool { return t.isDead(t.members.Endpoint(i)) }

// parent is for a live member.
func (t tree) parent(i int) int {
	for above := i; above > 0; {
		if above = (above - 1) / treeFanOut; !t.dead(above) {
			return above
		}
	}
	for first := range i {
		if !t.dead(first) {
			return first
		}
	}
	return noParent
}

// children is for a live member.
func (t tree) children(i int) []int {
	children := t.appendNearestBelow(nil, i)
	if i > 0 && t.parent(i) == noParent {
		for _, orphan := range t.appendNearestBelow(nil, 0) {
			if orphan != i {
				children = append(children, orphan)
			}
		}
	}
	return children
}

func (t tree) appendNearestBelow(live []int, i int) []int {
	first, size := int64(i)*treeFanOut+1, int64(t.members.Size())
	for child := first; child < min(first+treeFanOut, size); child++ {
		if t.dead(int(child)) {
			live = t.appendNearestBelow(live, int(child))
		} else {
			live = append(live, int(child))
		}
	}
	return live
}
