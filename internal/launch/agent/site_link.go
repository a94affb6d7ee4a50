package agent

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// SiteLink is the link between the launchers of two sites.
type SiteLink struct{ link *link }

// OpenSiteLink opens the link, or closes conn.
func OpenSiteLink(conn net.Conn) (*SiteLink, error) {
	l, err := greetedLink(conn, conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &SiteLink{l}, nil
}

// Listen calls handle with each message, and lost once, when the link breaks or
// has been silent for limit. It returns at once.
func (s *SiteLink) Listen(limit time.Duration, handle func(control.Message), lost func(error)) {
	var once sync.Once
	end := func(err error) {
		once.Do(func() { lost(err) })
		s.link.close()
	}
	s.link.watch(limit, end)
	go func() {
		err := s.link.receive(handle)
		if errors.Is(err, io.EOF) {
			err = errHungUp
		}
		end(err)
	}()
}

// Send queues m.
func (s *SiteLink) Send(m control.Message) { s.link.send(m) }

// Limit changes the silence after which the link is lost.
func (s *SiteLink) Limit(silence time.Duration) { s.link.limit.Store(int64(silence)) }

// siteTree is the tree of another site, which hangs under the root agent.
type siteTree struct {
	*link
	firstHost, hosts int
	done             bool
}

// send leaves out this site's programs, with their variables: the other has its own.
func (t *siteTree) send(m control.Message) {
	if start, ok := m.(control.Start); ok {
		start.Programs = nil
		m = start
	}
	t.link.send(m)
}

func (t *siteTree) running() bool { return !t.done }

func (t *siteTree) reaches(host int) bool { return t.firstHost <= host && host < t.firstHost+t.hosts }

// AttachSite makes the tree behind a link, which has some consecutive hosts, a child
// of a. Its messages go to the function returned; a Done must be the last.
func (a *Agent) AttachSite(s *SiteLink, firstHost, hosts int) func(control.Message) {
	tree := &siteTree{link: s.link, firstHost: firstHost, hosts: hosts}
	a.post(func() { a.siteTrees = append(a.siteTrees, tree) })
	return func(m control.Message) {
		a.post(func() {
			if _, done := m.(control.Done); done {
				tree.done = true
			} else {
				a.fromBelow(m, s.link)
			}
		})
	}
}
