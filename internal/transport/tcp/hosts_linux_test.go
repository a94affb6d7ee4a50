package tcp

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/navette-mpi/navette/test/testbed"
)

const dropAll = `add table inet outage; add chain inet outage in { type filter hook input priority 0; policy drop; }`

func TestAcrossHosts(t *testing.T) {
	if text := os.Getenv(planVariable); text != "" {
		var p plan
		if err := json.Unmarshal([]byte(text), &p); err != nil {
			t.Fatal(err)
		}
		p.play(t)
		return
	}
	for name, test := range map[string]func(*testing.T){
		"SameBridgeAddressOnEveryHost": sameBridgeAddressOnEveryHost,
		"OnlyIPv6":                     onlyIPv6,
		"SurprisingSourceAddress":      surprisingSourceAddress,
		"OneToOneNAT":                  oneToOneNAT,
		"FirewallWithAnOpenRange":      firewallWithAnOpenRange,
		"FrozenHostIsNamed":            frozenHostIsNamed,
		"StoppedProcessIsWaitedFor":    stoppedProcessIsWaitedFor,
		"TwoLinksShareAndStandIn":      twoLinksShareAndStandIn,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

func pair(t testing.TB) (a, b *testbed.Host) {
	a, b = testbed.NewHost(t, "a"), testbed.NewHost(t, "b")
	testbed.Connect(a, "10.77.0.1/24", b, "10.77.0.2/24")
	return a, b
}

// behind joins host to a router by the subnet 10.n.0.0/24, where it is number 2.
func behind(router, host *testbed.Host, n int) {
	testbed.Connect(router, fmt.Sprintf("10.%d.0.1/24", n), host, fmt.Sprintf("10.%d.0.2/24", n))
	host.Run("ip", "route", "add", "default", "via", fmt.Sprintf("10.%d.0.1", n))
}

func sameBridgeAddressOnEveryHost(t *testing.T) {
	a, b := pair(t)
	a.AddBridge("docker0", "172.17.0.1/16")
	b.AddBridge("docker0", "172.17.0.1/16")
	// With one port for all, the bridge leads each process to itself.
	plan{Size: 1 << 20, Settings: map[string]string{"ports": "5000"}}.complete(t, a, b)

	mistaken := plan{Settings: map[string]string{"ports": "5000", "interfaces": "docker0", "host-timeout": "1s"}, Names: []string{"10.77.0.1", "10.77.0.2"}}
	mistaken.start(t, a, b)[0].Fail("172.17.0.1:5000 (that is process 0 ")
}

func onlyIPv6(t *testing.T) {
	a, b := testbed.NewHost(t, "a"), testbed.NewHost(t, "b")
	testbed.Connect(a, "fd00:77::1/64", b, "fd00:77::2/64")
	plan{Size: 1 << 20, Settings: map[string]string{"encrypt": "true"}}.complete(t, a, b)
}

func surprisingSourceAddress(t *testing.T) {
	outside, router := pair(t)
	outside.Interfaces[0].AddAddress("10.77.0.9/24")
	inside := testbed.NewHost(t, "inside")
	behind(router, inside, 1)
	router.Forward()
	router.Nft(`add table ip nat; add chain ip nat out { type nat hook postrouting priority srcnat; }; add rule ip nat out oifname "eth0" masquerade`)
	plan{}.complete(t, outside, inside)
	plan{}.complete(t, inside, outside)
}

func oneToOneNAT(t *testing.T) {
	router := testbed.NewHost(t, "router")
	router.Forward()
	router.Nft(`add table ip nat; add chain ip nat in { type nat hook prerouting priority dstnat; }; add chain ip nat out { type nat hook postrouting priority srcnat; }; ` +
		`add chain ip nat across { type filter hook forward priority 0; policy drop; }; add rule ip nat across ct status dnat accept`)
	var hosts []*testbed.Host
	var public []string
	for n := 1; n <= 3; n++ {
		hosts, public = append(hosts, testbed.NewHost(t, fmt.Sprint("region", n))), append(public, fmt.Sprint("10.99.0.", n))
		behind(router, hosts[n-1], n)
		router.Nft(fmt.Sprintf("add rule ip nat in ip daddr 10.99.0.%[1]d dnat to 10.%[1]d.0.2; add rule ip nat out ip saddr 10.%[1]d.0.2 snat to 10.99.0.%[1]d", n))
	}
	plan{Names: public}.complete(t, hosts...)
}

func firewallWithAnOpenRange(t *testing.T) {
	a, b := pair(t)
	a.AdmitOnly("5000-5010")
	b.AdmitOnly("5000-5010")
	plan{Settings: map[string]string{"ports": "5000-5010"}}.complete(t, a, b)

	closed := plan{Settings: map[string]string{"ports": "6000", "host-timeout": "1s"}}
	closed.start(t, a, b)[0].Fail("rank 1 on b cannot be reached", "10.77.0.2:6000 (no answer)", "setting ports")
}

func frozenHostIsNamed(t *testing.T) {
	a, b := pair(t)
	p := plan{Settings: map[string]string{"host-timeout": "2s"}}
	members := p.start(t, a, b)
	members[0].Await("round", 2)
	b.Nft(dropAll)
	members[0].Fail("rank 1 on b is lost", "10.77.0.2")
}

func stoppedProcessIsWaitedFor(t *testing.T) {
	a, b := pair(t)
	p := plan{Size: 4 << 20, Settings: map[string]string{"host-timeout": "1s"}}
	members := p.start(t, a, b)
	members[0].Await("round", 2)
	stopped := b.Tasks("TestAcrossHosts")
	if len(stopped) == 0 {
		t.Fatal("there is no process to stop")
	}
	b.Signal(syscall.SIGSTOP, stopped...)
	time.Sleep(3 * time.Second)
	b.Signal(syscall.SIGCONT, stopped...)
	p.finish(t, members)
}

func twoLinks(t testing.TB, slow, fast string) (a, b *testbed.Host) {
	a, b = pair(t)
	testbed.Connect(a, "10.78.0.1/24", b, "10.78.0.2/24")
	a.Interfaces[0].Limit(slow)
	a.Interfaces[1].Limit(fast)
	return a, b
}

func twoLinksShareAndStandIn(t *testing.T) {
	a, b := twoLinks(t, "100mbit", "100mbit")
	p := plan{Size: 1 << 20, OneWay: true, Settings: map[string]string{"host-timeout": "2s"}}
	members := p.start(t, a, b)
	testbed.Eventually(t, "both links carry bodies", func() bool {
		return min(a.Interfaces[0].Sent(), a.Interfaces[1].Sent()) > 2<<20
	})
	a.Interfaces[0].SetUp(false)
	members[1].Await("round", strings.Count(members[1].Output(), "round")+5)
	p.finish(t, members)
}

// BenchmarkTwoLinks streams over links of 200 and 400 Mbit/s.
func BenchmarkTwoLinks(b *testing.B) {
	for _, size := range []int{4 << 20, 32 << 20} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			sender, receiver := twoLinks(b, "200mbit", "400mbit")
			p := plan{Size: size, OneWay: true}
			members := p.start(b, sender, receiver)
			rounds := (128 << 20) / size
			for done := 1; b.Loop(); done += rounds {
				members[1].Await("round", done+rounds)
			}
			p.finish(b, members)
			var times []float64
			for line := range strings.Lines(members[1].Output()) {
				var round int
				var seconds float64
				if _, err := fmt.Sscanf(line, "round %d at %g", &round, &seconds); err == nil {
					times = append(times, seconds)
				}
			}
			megabits := float64((len(times)-1)*size) * 8e-6 / (times[len(times)-1] - times[0])
			b.ReportMetric(megabits, "Mbit/s")
			b.ReportMetric(megabits/6, "%-of-sum")
		})
	}
}
