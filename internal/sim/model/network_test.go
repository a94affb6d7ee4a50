package model

import (
	"slices"
	"testing"
)

func TestASegmentFollowsARouteOfAnyLength(t *testing.T) {
	var route []int32
	for link := range int32(3*aheadLinks + 1) {
		route = append(route, 100+link)
		var followed []int32
		g := segment{frame: &frame{route: route}}
		for g.lookAhead(); g.link() != noLink; g.lookAhead() {
			followed = append(followed, g.link())
			g.hop++
		}
		if !slices.Equal(followed, route) {
			t.Fatalf("it followed %v, and not %v", followed, route)
		}
	}
}
