package testbed

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// Interface is a host's end of a link. Its name is eth0, eth1 and so on.
type Interface struct {
	Name string
	Addr netip.Addr
	host *Host
}

// Connect joins two hosts by a link, with addresses such as "10.77.0.1/24" or "fd00::1/64".
func Connect(a *Host, addrA string, b *Host, addrB string) (*Interface, *Interface) {
	a.t.Helper()
	endA, endB := cable(a, b)
	endA.AddAddress(addrA)
	endB.AddAddress(addrB)
	return endA, endB
}

// Cluster returns hosts n1, n2, ... at 10.77.0.1, 10.77.0.2, ... on one switch.
// They know one another's names.
func Cluster(t testing.TB, size int) []*Host {
	t.Helper()
	hub := NewHost(t, "switch")
	hub.Run("ip", "link", "add", "name", "fabric", "up", "type", "bridge")
	hosts := make([]*Host, size)
	names := "127.0.0.1 localhost\n"
	for i := range hosts {
		hosts[i] = NewHost(t, fmt.Sprint("n", i+1))
		end, port := cable(hosts[i], hub)
		hub.Run("ip", "link", "set", port.Name, "master", "fabric")
		end.AddAddress(fmt.Sprintf("10.77.0.%d/24", i+1))
		names += fmt.Sprintln(end.Addr, hosts[i].Name)
	}
	for _, h := range hosts {
		h.Replace("/etc/hosts", names)
		h.Replace("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	}
	return hosts
}

func cable(a, b *Host) (*Interface, *Interface) {
	a.t.Helper()
	endA, endB := a.newInterface(), b.newInterface()
	// Only this machine can name the processes of both hosts.
	StartHere(a.t, exec.Command(Need(a.t, "ip"), "link", "add",
		"name", endA.Name, "netns", strconv.Itoa(a.init.Process.Pid), "type", "veth", "peer",
		"name", endB.Name, "netns", strconv.Itoa(b.init.Process.Pid))).Succeed()
	endA.SetUp(true)
	endB.SetUp(true)
	for _, end := range []*Interface{endA, endB} {
		Eventually(a.t, "the link to come up", func() bool {
			return strings.Contains(end.host.Run("ip", "link", "show", end.Name), "state UP")
		})
	}
	return endA, endB
}

func (h *Host) newInterface() *Interface {
	end := &Interface{Name: fmt.Sprint("eth", len(h.Interfaces)), host: h}
	h.Interfaces = append(h.Interfaces, end)
	return end
}

// AddAddress adds an address with its prefix length. The first becomes Addr.
func (i *Interface) AddAddress(address string) {
	i.host.t.Helper()
	addr := netip.MustParsePrefix(address).Addr()
	args := []string{"ip", "address", "add", address, "dev", i.Name}
	if addr.Is6() {
		args = append(args, "nodad") // usable at once
	}
	i.host.Run(args...)
	if !i.Addr.IsValid() {
		i.Addr = addr
	}
}

// SetUp turns the interface on or off.
func (i *Interface) SetUp(up bool) {
	i.host.t.Helper()
	state := "down"
	if up {
		state = "up"
	}
	i.host.Run("ip", "link", "set", i.Name, state)
}

// Limit caps what leaves by the interface at a rate such as "200mbit".
func (i *Interface) Limit(rate string) {
	i.host.t.Helper()
	i.host.Run("tc", "qdisc", "replace", "dev", i.Name, "root", "tbf", "rate", rate, "burst", "256kb", "latency", "50ms")
}

// Sent returns the number of bytes that have left by the interface.
func (i *Interface) Sent() int64 {
	i.host.t.Helper()
	return i.host.sent(i.Name)
}

// SentToItself returns the number of bytes that have crossed the host's loopback.
func (h *Host) SentToItself() int64 {
	h.t.Helper()
	return h.sent("lo")
}

func (h *Host) sent(device string) (bytes int64) {
	h.t.Helper()
	h.Do(func() error {
		table, err := os.ReadFile("/proc/1/net/dev")
		if err != nil {
			return err
		}
		const receiveColumns = 8
		_, row, found := strings.Cut(string(table), " "+device+":")
		if !found {
			return fmt.Errorf("there is no interface %s", device)
		}
		bytes, err = strconv.ParseInt(strings.Fields(row)[receiveColumns], 10, 64)
		return err
	})
	return bytes
}

// AddBridge gives the host an address that leads nowhere, as docker0 does.
func (h *Host) AddBridge(name, address string) {
	h.t.Helper()
	h.Run("ip", "link", "add", "name", name, "up", "type", "bridge")
	h.Run("ip", "link", "add", "name", name+"a", "master", name, "up", "type", "veth", "peer", "name", name+"b")
	h.Run("ip", "link", "set", name+"b", "up")
	h.Run("ip", "address", "add", address, "dev", name)
}

// Forward makes the host a router.
func (h *Host) Forward() {
	h.t.Helper()
	h.Do(func() error { return os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0) })
}

// Nft runs commands of nftables on the host.
func (h *Host) Nft(commands string) {
	h.t.Helper()
	h.Run("nft", commands)
}

// AdmitOnly silently drops TCP connections from other hosts, but for those to
// ports given as in "22, 5000-5010".
func (h *Host) AdmitOnly(ports string) {
	h.t.Helper()
	h.Nft(`add table inet wall; add chain inet wall in { type filter hook input priority 0; }; flush chain inet wall in;
		add rule inet wall in iifname != "lo" tcp flags & (syn|ack) == syn tcp dport != { ` + ports + ` } drop`)
}
