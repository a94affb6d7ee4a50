package cluster

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/navette-mpi/navette/test/testbed"
)

// coupled is sites a, b, ... behind NAT. Port 7000 of a, at 198.18.0.2, is the only one open.
type coupled struct {
	t        *testing.T
	sites    []*testbed.Site
	internet *testbed.Host
	dir, ssh string
}

func newCoupled(t *testing.T, sizes ...int) *coupled {
	t.Helper()
	t.Parallel()
	c := &coupled{t: t, dir: t.TempDir(), ssh: "ssh"}
	c.sites, c.internet = testbed.Sites(t, sizes...)
	c.sites[0].Open(7000, c.sites[0].Hosts[0])
	c.writeSecret("secret", "the same at every site\n")
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *coupled) writeSecret(name, secret string) string {
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(secret), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

func (c *coupled) describe(text string) {
	testbed.WriteFile(c.t, c.dir, "sites.toml", "secret-file = 'secret'\n"+text)
}

func (c *coupled) command(site int, args ...string) []string {
	return append([]string{"env", "CGO_ENABLED=0", navette, "run", "--ssh", c.ssh, "--sites", c.dir + "/sites.toml", "--site", string(rune('a' + site))}, args...)
}

func (c *coupled) start(site int, args ...string) *testbed.Process {
	c.t.Helper()
	return c.sites[site].Hosts[0].Start(c.command(site, args...)...)
}

// startAll starts the last site first.
func (c *coupled) startAll(args ...string) []*testbed.Process {
	c.t.Helper()
	launchers := make([]*testbed.Process, len(c.sites))
	for site := range slices.Backward(c.sites) {
		launchers[site] = c.start(site, args...)
	}
	return launchers
}

func (c *coupled) expectNothingLeft() {
	c.t.Helper()
	for _, s := range c.sites {
		(&cluster{t: c.t, hosts: s.Hosts}).expectNothingLeft()
	}
}

func expectLines(t *testing.T, output string, want ...string) {
	t.Helper()
	output = strings.TrimSpace(output)
	// A launcher on a busy machine says that it is still waiting.
	got := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "navette: waiting for") || strings.HasPrefix(line, "  the link from")
	})
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("got\n%s\nwant\n%s", output, strings.Join(want, "\n"))
	}
}

const threeSites = `
site = [{name = "a", hosts = ["n1"]}, {name = "b", hosts = ["n1"]}, {name = "c", hosts = ["n1"]}]
link = [{from = "b", to = "a", address = "198.18.0.2:7000"}, {from = "c", to = "a", address = "198.18.0.2:7000"}]
`

func TestThreeSitesBehindNATAreOneWorld(t *testing.T) {
	c := newCoupled(t, 1, 2, 1)
	c.ssh = testbed.StartSSH(t, c.sites[1].Hosts[1])
	c.describe(fmt.Sprintf(`
site = [
	{name = "a", hosts = ["n1:2"]},
	{name = "b", hosts = ["n[1-2]"]},
	{name = "c", hosts = ["n1"], program = %q, wrapper = [%q]},
]
link = [{from = "b", to = "a", address = "198.18.0.2:7000"}, {from = "c", to = "a", address = "198.18.0.2:7000"}]
`, bigEndianProbe(t), testbed.Need(t, "qemu-s390x-static")))

	launchers := c.startAll(probe, "layout")
	expectLines(t, launchers[0].Succeed(),
		"rank 0: 0/2 at site 0 a on n1, program 0 "+runtime.GOARCH+", paths process shm relay relay relay",
		"rank 1: 1/2 at site 0 a on n1, program 0 "+runtime.GOARCH+", paths shm process relay relay relay")
	expectLines(t, launchers[1].Succeed(),
		"rank 2: 0/2 at site 1 b on n1, program 0 "+runtime.GOARCH+", paths relay relay process tcp relay",
		"rank 3: 1/2 at site 1 b on n2, program 0 "+runtime.GOARCH+", paths relay relay tcp process relay")
	expectLines(t, launchers[2].Succeed(), "rank 4: 0/1 at site 2 c on n1, program 1 s390x, paths relay relay relay relay process")

	launchers = c.startAll(probe, "semantics")
	expectLines(t, launchers[2].Succeed(), "rank 4 of 5 on n1")
	expectLines(t, launchers[1].Succeed(), "rank 2 of 5 on n1", "rank 3 of 5 on n2")
	expectLines(t, launchers[0].Succeed(), "rank 0 of 5 on n1", "rank 1 of 5 on n1")
	c.expectNothingLeft()
}

var buildBigEndian = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "build", "-o", probe+".s390x", "../probe")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH=s390x")
	return cmd.CombinedOutput()
})

func bigEndianProbe(t *testing.T) string {
	if output, err := buildBigEndian(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return probe + ".s390x"
}

func TestFailuresReachEverySite(t *testing.T) {
	c := newCoupled(t, 1, 1, 1)
	c.describe(threeSites)
	for _, launcher := range c.startAll(probe, "abort") {
		if launcher.Fail(`rank 2 on n1 at site "c": called Abort with code 7`); launcher.Wait() != 7 {
			t.Errorf("the status is %d, not Abort's", launcher.Wait())
		}
	}
	holding := func() []*testbed.Process {
		launchers := c.startAll(probe, "hold")
		for _, launcher := range launchers {
			launcher.Await("ready", 1)
		}
		return launchers
	}

	launchers, victim := holding(), c.sites[1].Hosts[0]
	victim.Signal(syscall.SIGKILL, tasks(victim, probe)...)
	for _, launcher := range launchers {
		launcher.Fail(`rank 1 on n1 at site "b" was killed by SIGKILL`)
	}

	launchers = holding()
	launchers[2].Signal(syscall.SIGINT)
	for _, launcher := range launchers {
		launcher.Fail("stopped by SIGINT")
	}
	launchers[1].Fail(`site "c"`)

	launchers = holding()
	launchers[2].Signal(syscall.SIGKILL)
	launchers[0].Fail(`site "c"`)
	launchers[1].Fail(`site "c"`)
	c.expectNothingLeft()
}

func TestTimeLimitNamesWhoIsMissing(t *testing.T) {
	c := newCoupled(t, 1, 1, 1)
	c.describe(threeSites)
	testbed.AtLimit(t, 200*time.Millisecond, func(limit string) string {
		return c.start(1, "--site-timeout", limit, probe, "hold").Fail()
	}, `sites "a" and "c" did not arrive in LIMIT`, "198.18.0.2:7000", "refused")

	first := c.start(0, "--verbose", probe, "hold")
	first.Await("is ready", 1)
	testbed.AtLimit(t, 2*time.Second, func(limit string) string {
		return c.start(1, "--site-timeout", limit, probe, "hold").Fail()
	}, `site "c" did not arrive in LIMIT`)
	first.Fail(`site "b" has arrived`, `site "c" did not arrive in `)
	c.expectNothingLeft()
}

func TestJobOutlivesOneGatewayAndNamesTheLast(t *testing.T) {
	c := newCoupled(t, 1, 3)
	c.ssh = testbed.StartSSH(t, c.sites[1].Hosts[1:]...)
	c.describe(`
site = [{name = "a", hosts = ["n1"]}, {name = "b", hosts = ["n1:2"], gateways = ["n2", "n3"]}]
link = [{from = "b", to = "a", address = "198.18.0.2:7000"}]
`)
	killGateway := func(h *testbed.Host) { h.Signal(syscall.SIGKILL, tasks(h, navette)...) }
	signal := filepath.Join(c.dir, "killed")

	launchers := c.startAll(probe, "stream", signal)
	launchers[1].Await("ready", 2)
	killGateway(c.sites[1].Hosts[1])
	launchers[1].Await(`lost gateway n2 of site "b"`, 1)
	testbed.WriteFile(t, c.dir, "killed", "")
	if output := launchers[0].Succeed() + launchers[1].Succeed(); strings.Count(output, "nothing lost") != 3 {
		t.Fatal(output)
	}

	launchers = c.startAll(probe, "stream", signal+".never")
	launchers[1].Await("ready", 2)
	killGateway(c.sites[1].Hosts[2])
	launchers[1].Await("the job goes on", 1)
	killGateway(c.sites[1].Hosts[1])
	launchers[1].Fail(`gateway n2 of site "b"`)
	launchers[0].Fail(`gateway n2 of site "b"`)
	c.expectNothingLeft()
}

func TestBatchJobDialsOutThroughSSHFromALoginNode(t *testing.T) {
	c := newCoupled(t, 1, 3)
	front, login, nodes := c.sites[0].Hosts[0], c.sites[1].Hosts[0], c.sites[1].Hosts[1:]
	c.sites[0].Router.Nft("flush chain ip edge arrive")
	c.sites[0].Open(22, front)
	for _, node := range nodes {
		node.Run("ip", "route", "delete", "default")
	}
	c.ssh = testbed.StartSSH(t, front, login)
	testbed.StartSlurm(t, nodes...)
	c.describe(`gather-output = true
site = [{name = "a", hosts = ["n1"]}, {name = "b", ranks = 3, gateways = ["n1"]}]
link = [{from = "b", to = "a", ssh = "root@198.18.0.2", port = 7000}]
`)
	log := filepath.Join(c.dir, "log")
	script := strings.Join(c.command(1, probe, "exchange"), " ") + "; echo status $?"
	nodes[0].Run("sbatch", "--nodes=2", "--ntasks-per-node=2", "--output", log, "--wrap", script)
	expectLines(t, c.start(0, probe, "exchange").Succeed(), "rank 0 of 4 on n1", "rank 1 of 4 on n2", "rank 2 of 4 on n2", "rank 3 of 4 on n3")
	testbed.Eventually(t, "the batch job to end", func() bool { return nodes[0].Run("squeue", "--noheader") == "" })
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, string(text), "status 0")
	c.expectNothingLeft()
}

func TestOneCommandStartsSitesThroughTheirLoginHosts(t *testing.T) {
	c := newCoupled(t, 2, 1)
	c.sites[0].Open(22, c.sites[0].Hosts[0])
	c.ssh = testbed.StartSSH(t, c.sites[0].Hosts...)
	c.sites[0].Hosts[1].Hide(bin)
	c.describe(`
site = [{name = "desk", hosts = ["localhost"]}, {name = "far", login = "root@198.18.0.2", hosts = ["n2:2"], gateways = ["localhost"]}]
link = [{from = "desk", to = "far", port = 7000}]
`)
	desk := c.sites[1].Hosts[0]
	run := []string{navette, "run", "--ssh", c.ssh, "--ship", "--sites", c.dir + "/sites.toml"}
	expectLines(t, desk.Run(append(run, probe, "exchange")...), "rank 0 of 3 on n1", "rank 1 of 3 on n2", "rank 2 of 3 on n2")

	c.sites[0].Hosts[0].AdmitOnly("22")
	testbed.AtLimit(t, 2*time.Second, func(limit string) string {
		return desk.Start(append(run, "--start-timeout", limit, probe, "exchange")...).Fail()
	}, `between sites "desk" and "far"`, "198.18.0.2:7000")
	c.expectNothingLeft()
}

// recorder keeps all that crosses a link.
type recorder struct {
	mu   sync.Mutex
	seen bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen.Write(p)
}

func (r *recorder) pass(to, from net.Conn) {
	_, _ = io.Copy(io.MultiWriter(to, r), from)
	to.Close()
}

func TestLinksHideTheDataAndRefuseStrangers(t *testing.T) {
	c := newCoupled(t, 1, 1)
	c.describe(`gather-output = true
site = [{name = "a", hosts = ["n1"]}, {name = "b", hosts = ["n1"]}]
link = [{from = "b", to = "a", address = "198.18.0.2:7000"}]
`)
	call := func() (conn net.Conn) {
		c.internet.Do(func() (err error) {
			conn, err = net.Dial("tcp", "198.18.0.2:7000")
			return err
		})
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	first := c.start(0, "--verbose", probe, "exchange")
	first.Await("is ready", 1)

	junk := call()
	fmt.Fprint(junk, "GET / HTTP/1.0\r\n\r\n", strings.Repeat("junk", 1000))
	_, _ = io.Copy(io.Discard, junk) // ends when the gateway hangs up
	wrong := c.writeSecret("wrong", "another secret altogether")
	testbed.AtLimit(t, 500*time.Millisecond, func(limit string) string {
		return c.start(1, "--secret-file", wrong, "--site-timeout", limit, probe, "exchange").Fail()
	}, `site "a" did not arrive`, "secret")

	var listener net.Listener
	c.internet.Do(func() (err error) {
		listener, err = net.Listen("tcp4", "198.18.1.1:7000")
		return err
	})
	defer listener.Close()
	c.describe(`gather-output = true
site = [{name = "a", hosts = ["n1"]}, {name = "b", hosts = ["n1"]}]
link = [{from = "b", to = "a", address = "198.18.1.1:7000"}]
`)
	second := c.start(1, probe, "exchange")
	inner, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	outer, link := call(), new(recorder)
	var passing sync.WaitGroup
	passing.Go(func() { link.pass(outer, inner) })
	passing.Go(func() { link.pass(inner, outer) })
	second.Succeed()
	first.Await("rank 1 of 2 on n1", 1)
	first.Succeed()
	passing.Wait()

	payload := make([]byte, 16)
	_, _ = rand.NewChaCha8([32]byte{0, 1}).Read(payload) // as the probe's block from rank 0 to 1 begins
	if seen := link.seen.Bytes(); len(seen) < 2<<20 || bytes.Contains(seen, payload) || bytes.Contains(seen, []byte("rank 1 of 2")) {
		t.Errorf("the %d bytes on the link are too few, or show the data", len(seen))
	}
}

// This needs no namespaces. The launcher builds the package for each site.
func TestFourArchitecturesInOneJob(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the architectures are emulated on linux/amd64")
	}
	file := testbed.WriteFile(t, t.TempDir(), "sites.toml", fmt.Sprintf(`site = [
	{name = "wide", hosts = ["localhost"]},
	{name = "narrow", hosts = ["localhost:2"], architecture = "386"},
	{name = "big", hosts = ["localhost:2"], architecture = "s390x", wrapper = [%q]},
	{name = "arm", hosts = ["localhost"], architecture = "arm64", wrapper = [%q]},
]`, testbed.Need(t, "qemu-s390x-static"), testbed.Need(t, "qemu-aarch64-static")))
	if err := build(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(navette, "run", "--sites", file, "../probe", "convert")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput() // with no time limit, since it may compile the standard library
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	expectLines(t, string(output), "converted on 386", "converted on 386", "converted on amd64", "converted on arm64", "converted on s390x", "converted on s390x")
}
