package bootstrap

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// fakeAgent greets as the given version, welcomes process 0 of 2, and hangs up
// when the returned function is called.
func fakeAgent(t *testing.T, version string) (getenv func(string) string, hangUp func()) {
	dir, err := os.MkdirTemp("", "") // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		defer listener.Close()
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		defer socket.Close()
		reader := bufio.NewReader(socket)
		_ = control.ReadGreeting(reader, "")
		_, _ = io.WriteString(socket, control.GreetingMark+version+" \n")
		conn := control.NewConn(reader, socket)
		_, _ = conn.Receive()
		_ = conn.Send(control.Welcome{Blocks: []placement.Block{{Processes: 2, RanksPerProcess: 1}}, Hosts: []placement.Host{{}}})
		<-ctx.Done()
	}()
	env := map[string]string{control.AddressVariable: listener.Addr().String(), control.ProcessVariable: "0"}
	return func(name string) string { return env[name] }, hangUp
}

func TestLauncherOfAnotherVersionIsRefusedByName(t *testing.T) {
	getenv, _ := fakeAgent(t, "0.0.1/1")
	_, err := Join(getenv, "")
	if err == nil || !strings.Contains(err.Error(), "0.0.1/1") || !strings.Contains(err.Error(), version.Protocol) {
		t.Errorf("got %v", err)
	}
}

func TestProcessNoticesTheLossOfItsAgent(t *testing.T) {
	getenv, hangUp := fakeAgent(t, version.Protocol)
	orphaned := make(chan struct{})
	if _, err := joinAgent(getenv, func() { close(orphaned) }); err != nil {
		t.Fatal(err)
	}
	hangUp()
	<-orphaned
}

func TestUnansweredLookupEndsWithItsContextOrTheSession(t *testing.T) {
	getenv, _ := fakeAgent(t, version.Protocol)
	s, err := joinAgent(getenv, func() { t.Error("orphaned") })
	if err != nil {
		t.Fatal(err)
	}
	world := s.Membership().Map
	if _, err := s.Lookup(t.Context(), world.Process(2)); !errors.Is(err, fault.Rank) {
		t.Errorf("outside the job: got %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Lookup(cancelled, world.Process(1)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	go s.Close()
	if _, err := s.Lookup(t.Context(), world.Process(1)); !errors.Is(err, fault.Other) {
		t.Errorf("closed: got %v", err)
	}
}
