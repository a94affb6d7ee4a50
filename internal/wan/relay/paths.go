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

// A link keeps a rail on each of the cheapest paths that are left. While a link
// of the plan is only broken, a circuit waits for it at its gateway, and a
// detour is used meanwhile. Both ends open circuits; where they meet on one
// path, that of the lower process stays.

// retryAfter is how long a dead link of the plan is left alone.
const retryAfter = 10 * time.Second

var spare = circuit.Reason{Code: circuit.Spare}

// connect opens the circuits that are missing, or gives the peer up if no path is left.
func (l *link) connect() {
	if l.channel.Lost() {
		return
	}
	t := l.transport
	paths := l.paths(func(code circuit.Code) bool { return code != circuit.Dead })
	if len(l.failures) > 0 {
		paths = append(paths, l.paths(func(circuit.Code) bool { return false })...)
	}
	// The first rail carries the small frames, so pairs begin at different paths.
	first := int(t.identity.Self.Index) + int(l.peer.Index)
	for i := range paths {
		if path := paths[(first+i)%len(paths)]; l.railOn(path) == nil && !l.hasCheaperRail(path) {
			r := &rail{link: l, path: path}
			request := circuit.Request{From: t.member(t.identity.Self), To: t.member(l.peer), Gateway: path.Gateways[0], Links: path.Links}
			r.segment = t.gateways[request.Gateway].port.Open(request.Encode(), r)
			l.rails = append(l.rails, r)
		}
	}
	if len(l.rails) == 0 {
		l.markLost("cannot be reached", l.explain())
	}
}

// paths returns the cheapest that avoid the lost gateways of this site, and
// the links whose failure is not tolerable.
func (l *link) paths(tolerable func(circuit.Code) bool) []route.Path {
	t, site := l.transport, l.site()
	if known := t.cheapest[site]; known != nil && len(l.failures) == 0 {
		return known
	}
	paths := t.plan.Paths(t.site, site, func(index int) bool {
		for _, end := range []int{t.plan.Links[index].Dialer, t.plan.Links[index].Listener} {
			if g := t.gateways[end]; g != nil && g.lost != nil {
				return false
			}
		}
		failure, failedAt := l.failures[index]
		return !failedAt || tolerable(failure.Code)
	})
	if len(l.failures) == 0 {
		t.cheapest[site] = paths
	}
	return paths
}

// explain says why no path is left. It gives several causes, since news of them comes in any order.
func (l *link) explain() string {
	const shown = 4
	causes := []string{l.lastError}
	for _, index := range slices.Sorted(maps.Keys(l.failures)) {
		causes = append(causes, l.failures[index].Text)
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

func (l *link) railOn(path route.Path) *rail {
	if i := slices.IndexFunc(l.rails, func(r *rail) bool { return slices.Equal(r.path.Links, path.Links) }); i >= 0 {
		return l.rails[i]
	}
	return nil
}

func (l *link) hasCheaperRail(path route.Path) bool {
	return slices.ContainsFunc(l.rails, func(r *rail) bool { return r.stream != nil && r.path.Cost < path.Cost })
}

// accept takes a circuit that the peer has opened.
func (l *link) accept(segment *circuit.Segment, path route.Path) {
	own := l.railOn(path)
	switch {
	case l.channel.Lost():
		segment.Close(givenUp)
	case own != nil && l.transport.identity.Self.Index < l.peer.Index:
		segment.Close(spare)
	default:
		if own != nil {
			own.segment.Close(spare)
			l.drop(own)
		}
		r := &rail{link: l, path: path, segment: segment}
		segment.Handler, l.rails = r, append(l.rails, r)
		segment.Confirm()
		l.establish(r)
	}
}

// establish puts an open circuit to use, in place of any detour.
func (l *link) establish(r *rail) {
	r.stream = l.channel.AddRail()
	for _, index := range r.path.Links {
		delete(l.failures, index)
	}
	for _, other := range slices.Clone(l.rails) {
		if other.stream != nil && l.hasCheaperRail(other.path) {
			other.segment.Close(spare)
			l.drop(other)
		}
	}
	l.markPending()
}

func (l *link) drop(r *rail) {
	l.rails = slices.DeleteFunc(l.rails, func(other *rail) bool { return other == r })
	if r.stream != nil {
		l.channel.RemoveRail(r.stream)
		l.markPending()
	}
}

// handleClose acts on the reason why a rail has closed.
func (l *link) handleClose(reason circuit.Reason) {
	switch reason.Code {
	case circuit.Left:
		l.markLost("has left", reason.Text)
	case circuit.Refused:
		l.markLost("cannot be reached", reason.Text)
	case circuit.Spare:
		if len(l.rails) == 0 {
			l.connect()
		}
	case circuit.Broken, circuit.Absent, circuit.Dead:
		// Sites may start hours apart, but their processes start together.
		if reason.Code == circuit.Absent && !l.transport.services {
			reason.Code = circuit.Dead
		}
		if l.failures == nil {
			l.failures = map[int]circuit.Reason{}
		}
		l.failures[reason.Link], l.failedAt, l.lastError = reason, time.Now(), reason.Text
		l.connect()
	}
}

// retryLinks tries again the links that were given up some time ago.
func (l *link) retryLinks() {
	if len(l.failures) > 0 && time.Since(l.failedAt) > retryAfter {
		clear(l.failures)
		l.connect()
	}
}
