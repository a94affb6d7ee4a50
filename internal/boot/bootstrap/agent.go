package bootstrap

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// agentSession is the session of a process that Navette's launcher started.
type agentSession struct {
	membership Membership
	socket     net.Conn
	conn       *control.Conn
	closed     chan struct{}
	hungUp     chan struct{} // by the agent
	closing    sync.Once

	mu      sync.Mutex
	lookups map[int]*lookup // by process
}

type lookup struct {
	answered chan struct{}
	answer   control.Put
}

// joinAgent calls orphaned if the agent goes away before Close.
func joinAgent(getenv func(string) string, orphaned func()) (Session, error) {
	index, err := strconv.Atoi(getenv(control.ProcessVariable))
	if err != nil {
		return nil, fault.New(fault.Other, "cannot join the job: %s is set but %s is not a number", control.AddressVariable, control.ProcessVariable)
	}
	socket, err := resource.DialUnix(context.Background(), "unix", getenv(control.AddressVariable))
	if resource.LacksDescriptors(err) {
		return nil, fault.New(fault.Other, "cannot reach the launcher: %w", resource.Explain(err))
	}
	if err != nil {
		return nil, fault.New(fault.Other, "cannot reach the launcher (to run alone, set %s=1): %w", control.AloneVariable, err)
	}
	s := &agentSession{socket: socket, closed: make(chan struct{}), hungUp: make(chan struct{}), lookups: map[int]*lookup{}}
	if err := s.enter(getenv(control.TokenVariable), index); err != nil {
		socket.Close()
		return nil, fault.New(fault.Other, "cannot join the job: %w", err)
	}
	go s.listen(orphaned)
	return s, nil
}

func (s *agentSession) enter(token string, index int) error {
	if err := control.Greet(s.socket, token); err != nil {
		return err
	}
	reader := bufio.NewReader(s.socket)
	if err := control.ReadGreeting(reader, ""); err != nil {
		if mismatch, ok := errors.AsType[*control.VersionError](err); ok {
			return fmt.Errorf("the launcher is Navette %s, but this program was built with Navette %s", mismatch.Theirs, version.Protocol)
		}
		return fmt.Errorf("the launcher did not accept %s: %w", control.TokenVariable, err)
	}
	s.conn = control.NewConn(reader, s.socket)
	if err := s.conn.Send(control.Join{Process: index}); err != nil {
		return err
	}
	answer, err := s.conn.Receive()
	if err != nil {
		return err
	}
	switch answer := answer.(type) {
	case control.Welcome:
		world, err := placement.New(answer.Job, answer.Blocks, answer.Hosts)
		if err != nil {
			return err
		}
		s.membership = Membership{Self: world.Process(index), Map: world, Secret: answer.Secret, Relay: answer.Relay, World: answer.World}
		if answer.Relay != nil {
			answer.Relay.Former = answer.World * world.Processes()
		}
		if answer.Survive {
			s.membership.FailureDetector = &FailureDetector{session: s}
		}
		return nil
	case control.Apart:
		return errApart
	case control.Refusal:
		return errors.New(answer.Reason)
	}
	return fmt.Errorf("the launcher answered with %T", answer)
}

func (s *agentSession) listen(orphaned func()) {
	for {
		m, err := s.conn.Receive()
		if err != nil {
			break
		}
		switch m := m.(type) {
		case control.Put:
			s.answer(m)
		case control.Died, control.Released:
			s.membership.FailureDetector.deliver(m)
		case control.Signal:
			raise(m.Name)
		}
	}
	close(s.hungUp)
	select {
	case <-s.closed:
	default:
		orphaned()
	}
}

// exitOrphaned says nothing: standard error led to the agent that is gone.
func exitOrphaned() { os.Exit(1) }

func (s *agentSession) Membership() Membership { return s.membership }

func (s *agentSession) Publish(card []byte) error {
	return s.send(control.Put{Key: control.Key{Kind: control.Card, Index: s.index()}, Value: card})
}

func (s *agentSession) Lookup(ctx context.Context, peer placement.Process) ([]byte, error) {
	if !s.membership.Map.Has(peer) {
		return nil, notInJob(peer)
	}
	l, err := s.ask(int(peer.Index))
	if err != nil {
		return nil, err
	}
	select {
	case <-l.answered:
		if l.answer.Error != "" {
			return nil, fault.New(fault.ProcAborted, "%s", l.answer.Error)
		}
		return l.answer.Value, nil
	case <-s.closed:
		return nil, fault.New(fault.Other, "this process has left the job")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ask returns the lookup of a process, which concurrent callers share.
func (s *agentSession) ask(process int) (*lookup, error) {
	s.mu.Lock()
	l, asked := s.lookups[process]
	if !asked {
		l = &lookup{answered: make(chan struct{})}
		s.lookups[process] = l
	}
	s.mu.Unlock()
	if asked {
		return l, nil
	}
	return l, s.send(control.Get{Key: control.Key{Kind: control.Card, Index: process}})
}

func (s *agentSession) answer(put control.Put) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.lookups[put.Key.Index]; l != nil {
		delete(s.lookups, put.Key.Index)
		l.answer = put
		close(l.answered)
	}
}

func (s *agentSession) Fail(f Failure) {
	err := s.send(control.Failed{Process: s.index(), Rank: f.Rank, Status: f.Status, Message: f.Message, Secondary: f.Secondary})
	if err != nil {
		fmt.Fprintf(os.Stderr, "navette: rank %d: %s\n", f.Rank, f.Message)
	}
}

// Close waits until the agent has hung up, so that the rank's next program cannot overtake it.
func (s *agentSession) Close() (err error) {
	s.closing.Do(func() {
		close(s.closed)
		if err = s.send(control.Finalized{Process: s.index()}); err == nil {
			<-s.hungUp
		}
		err = errors.Join(err, s.socket.Close())
	})
	return err
}

func (s *agentSession) index() int { return int(s.membership.Self.Index) }

func (s *agentSession) send(m control.Message) error {
	if err := s.conn.Send(m); err != nil {
		return fault.New(fault.Other, "cannot reach the launcher: %w", err)
	}
	return nil
}
