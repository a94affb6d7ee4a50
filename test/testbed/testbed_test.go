package testbed

import (
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func listen(t *testing.T, h *Host, port uint16) (listener net.Listener) {
	h.Do(func() (err error) {
		listener, err = net.Listen("tcp", netip.AddrPortFrom(h.Addr(), port).String())
		return err
	})
	t.Cleanup(func() { listener.Close() })
	return listener
}

func dial(from *Host, to net.Listener, patience time.Duration) (conn net.Conn, err error) {
	from.Do(func() error {
		conn, err = net.DialTimeout("tcp", to.Addr().String(), patience)
		return nil
	})
	return conn, err
}

func TestTrafficCrossesTheLink(t *testing.T) {
	t.Parallel()
	a, b := NewHost(t, "a"), NewHost(t, "b")
	out, _ := Connect(a, "fd00::1/64", b, "fd00::2/64")
	out.Limit("1gbit")
	listener := listen(t, b, 0)
	conn, err := dial(a, listener, Patience)
	if err != nil {
		t.Fatal(err)
	}
	const size = 1 << 20
	go func() {
		_, _ = conn.Write(make([]byte, size))
		conn.Close()
	}()
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	if n, err := io.Copy(io.Discard, accepted); n != size || out.Sent() < size || a.SentToItself() >= size {
		t.Errorf("read %d bytes (%v); %d left by the link and %d by loopback", n, err, out.Sent(), a.SentToItself())
	}
}

func TestFirewallAdmitsOnlyItsPorts(t *testing.T) {
	t.Parallel()
	hosts := Cluster(t, 2)
	hosts[1].AddBridge("docker0", "172.17.0.1/16")
	hosts[1].AdmitOnly("22, 5000-5001")
	for port, patience := range map[uint16]time.Duration{5001: Patience, 5002: 200 * time.Millisecond} {
		conn, err := dial(hosts[0], listen(t, hosts[1], port), patience)
		if (err == nil) != (port == 5001) {
			t.Errorf("port %d: %v", port, err)
		}
		if err == nil {
			conn.Close()
		}
	}
}

func TestHostsHaveTheirOwnNamesFilesAndProcesses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	WriteFile(t, dir, "shared", "")
	a, b := NewHost(t, "a"), NewHost(t, "b")
	b.Hide(dir)
	for h, want := range map[*Host]string{a: "a\nshared\n", b: "b\n"} {
		if got := h.Run("sh", "-c", `uname -n; ls "$0"`, dir); got != want {
			t.Errorf("%s says %q, want %q", h.Name, got, want)
		}
	}
	sleeper := a.Start("sleep", "600")
	Eventually(t, "sleep to show", func() bool { return len(a.Tasks("sleep 600")) == 1 })
	if tasks := b.Tasks(""); len(tasks) > 0 {
		t.Errorf("b sees %v", tasks)
	}
	a.Signal(syscall.SIGKILL, a.Tasks("sleep 600")...)
	if status := sleeper.Wait(); status != -1 {
		t.Errorf("status %d", status)
	}
}

func TestNothingOutlivesItsHost(t *testing.T) {
	t.Parallel()
	output, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	t.Cleanup(func() { held.Close() })
	h := &cleanups{TB: t}
	defer h.run()
	cmd := exec.Command("sh", "-c", "setsid sleep 600 & echo started")
	cmd.Stdout = held
	NewHost(h, "a").StartCommand(cmd).Succeed()
	held.Close()
	h.run()
	if text, err := io.ReadAll(output); err != nil || strings.TrimSpace(string(text)) != "started" {
		t.Errorf("%q, %v", text, err)
	}
}

// cleanups ends hosts before their test ends.
type cleanups struct {
	testing.TB
	pending []func()
}

func (c *cleanups) Cleanup(f func()) { c.pending = append(c.pending, f) }

func (c *cleanups) run() {
	for _, f := range slices.Backward(c.pending) {
		f()
	}
	c.pending = nil
}
