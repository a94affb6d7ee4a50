package agent

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestOnlyASilentLinkOfARunningJobIsLost(t *testing.T) {
	const limit = 5 * time.Second
	for name, c := range map[string]struct {
		prepare func(near, far *link)
		lost    bool
	}{
		"silent":    {func(_, _ *link) {}, true},
		"beating":   {func(_, far *link) { far.watch(0, nil) }, false},
		"suspended": {func(near, _ *link) { near.send(control.Signal{Name: "SIGSTOP"}) }, false},
		"resumed": {func(near, _ *link) {
			near.send(control.Signal{Name: "SIGSTOP"})
			near.send(control.Signal{Name: "SIGCONT"})
		}, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			a, b := net.Pipe()
			near, far := newLink(a, a), newLink(b, b)
			for _, l := range []*link{near, far} {
				defer l.close()
				go func() { _ = l.receive(func(control.Message) {}) }()
			}
			lost := make(chan error, 1)
			near.watch(limit, func(err error) { lost <- err })
			c.prepare(near, far)
			if time.Sleep(limit - time.Second); len(lost) > 0 {
				t.Errorf("%s: lost before the limit", name)
			}
			if time.Sleep(limit); len(lost) > 0 != c.lost {
				t.Errorf("%s: want lost to be %v", name, c.lost)
			}
		})
	}
}
