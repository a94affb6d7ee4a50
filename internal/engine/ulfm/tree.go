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

const noParent = -1

func (t tree) dead(i int) bool { return t.isDead(t.members.Endpoint(i)) }

// parent is for a live member.
func (t tree) parent(i int) int {
	for above := i; above > 0; {
		if above = placement.TreeParent(above); !t.dead(above) {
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
	for child, end := placement.TreeChildren(i, t.members.Size()); child < end; child++ {
		if t.dead(child) {
			live = t.appendNearestBelow(live, child)
		} else {
			live = append(live, child)
		}
	}
	return live
}
