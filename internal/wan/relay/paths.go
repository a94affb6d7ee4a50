package relay

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/wan/circuit"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// A link keeps a lane on each of the cheapest paths that are left. While a link
// of the plan is only broken, a circuit waits for it at its gateway, and a
// detour is used meanwhile. Both ends open circuits; where they meet on one
// path, that of the lower process stays.

// retryAfter is how long a dead link of the plan is left alone.
const retryAfter = 10 * time.Second

var spare = circuit.Reason{Code: circuit.Spare}

// connect opens the circuits that are missing, or gives the peer up if no path is left.
func (l *link) connect() {
	if l.cause != nil {
		return
	}
	t := l.transport
	paths := l.paths(func(code circuit.Code) bool { return code != circuit.Dead })
	if len(l.troubles) > 0 {
		paths = append(paths, l.paths(func(circuit.Code) bool { return false })...)
	}
	// The first lane carries the small frames, so pairs begin at different paths.
	first := int(t.identity.Self.Index) + int(l.peer.Index)
	for i := range paths {
		if path := paths[(first+i)%len(paths)]; l.laneOn(path) == nil && !l.hasCheaperLane(path) {
			n := &lane{link: l, path: path}
			request := circuit.Request{From: t.member(t.identity.Self), To: t.member(l.peer), Gateway: path.Gateways[0], Links: path.Links}
			n.segment = t.gateways[request.Gateway].port.Open(request.Encode(), n)
			l.lanes = append(l.lanes, n)
		}
	}
	if len(l.lanes) == 0 {
		l.doom("cannot be reached", l.explain())
	}
}

// paths returns the cheapest that avoid the lost gateways of this site, and
// the links whose trouble is not bearable.
func (l *link) paths(bearable func(circuit.Code) bool) []route.Path {
	t, site := l.transport, l.site()
	if known := t.cheapest[site]; known != nil && len(l.troubles) == 0 {
		return known
	}
	paths := t.plan.Paths(t.site, site, func(index int) bool {
		for _, end := range []int{t.plan.Links[index].Dialer, t.plan.Links[index].Listener} {
			if g := t.gateways[end]; g != nil && g.lost != nil {
				return false
			}
		}
		trouble, troubled := l.troubles[index]
		return !troubled || bearable(trouble.Code)
	})
	if len(l.troubles) == 0 {
		t.cheapest[site] = paths
	}
	return paths
}

// explain says why no path is left. It gives several causes, since news of them comes in any order.
func (l *link) explain() string {
	const shown = 4
	causes := []string{l.lastError}
	for _, index := range slices.Sorted(maps.Keys(l.troubles)) {
		causes = append(causes, l.troubles[index].Text)
	}
	for _, index := range slices.Sorted(maps.Keys(l.transport.gateways)) {
		if lost := l.transport.gateways[index].lost; lost != nil {
			causes = append(causes, lost.Error())
		}
	}
	var distinct []string
	for _, cause := range causes {
		if cause != "" && len(distinct) < shown && !slices.Contains(distinct, cause) {
			distinct = append(distinct, cause)
		}
	}
	return cmp.Or(strings.Join(distinct, "; "), "no link leads there")
}

func (l *link) laneOn(path route.Path) *lane {
	if i := slices.IndexFunc(l.lanes, func(n *lane) bool { return slices.Equal(n.path.Links, path.Links) }); i >= 0 {
		return l.lanes[i]
	}
	return nil
}

func (l *link) hasCheaperLane(path route.Path) bool {
	return slices.ContainsFunc(l.lanes, func(n *lane) bool { return n.stream != nil && n.path.Cost < path.Cost })
}

// accept takes a circuit that the peer has opened.
func (l *link) accept(segment *circuit.Segment, path route.Path) {
	own := l.laneOn(path)
	switch {
	case l.cause != nil:
		segment.Close(givenUp)
	case own != nil && l.transport.identity.Self.Index < l.peer.Index:
		segment.Close(spare)
	default:
		if own != nil {
			own.segment.Close(spare)
			l.drop(own)
		}
		n := &lane{link: l, path: path, segment: segment}
		segment.Handler, l.lanes = n, append(l.lanes, n)
		segment.Confirm()
		l.establish(n)
	}
}

// establish puts an open circuit to use, in place of any detour.
func (l *link) establish(n *lane) {
	n.stream = l.channel.AddLane()
	for _, index := range n.path.Links {
		delete(l.troubles, index)
	}
	for _, other := range slices.Clone(l.lanes) {
		if other.stream != nil && l.hasCheaperLane(other.path) {
			other.segment.Close(spare)
			l.drop(other)
		}
	}
	l.enlist()
}

func (l *link) drop(n *lane) {
	l.lanes = slices.DeleteFunc(l.lanes, func(other *lane) bool { return other == n })
	if n.stream != nil {
		l.channel.RemoveLane(n.stream)
		l.enlist()
	}
}

// heed acts on the reason why a lane has closed.
func (l *link) heed(reason circuit.Reason) {
	switch reason.Code {
	case circuit.Left:
		l.doom("has left", reason.Text)
	case circuit.Refused:
		l.doom("cannot be reached", reason.Text)
	case circuit.Spare:
		if len(l.lanes) == 0 {
			l.connect()
		}
	case circuit.Broken, circuit.Absent, circuit.Dead:
		// Sites may start hours apart, but their processes start together.
		if reason.Code == circuit.Absent && !l.transport.services {
			reason.Code = circuit.Dead
		}
		if l.troubles == nil {
			l.troubles = map[int]circuit.Reason{}
		}
		l.troubles[reason.Link], l.troubled, l.lastError = reason, time.Now(), reason.Text
		l.connect()
	}
}

// retryLinks tries again the links that were given up some time ago.
func (l *link) retryLinks() {
	if len(l.troubles) > 0 && time.Since(l.troubled) > retryAfter {
		clear(l.troubles)
		l.connect()
	}
}
