package tcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
	"github.com/navette-mpi/navette/test/testbed"
)

const planVariable = "TCP_TEST_PLAN"

// A plan is a job of one process a host, each a copy of the test binary. Round
// after round, each streams a checked body to every other.
type plan struct {
	Names    []string // of the hosts; by default their own
	Settings map[string]string
	Size     int  // of a body
	OneWay   bool // only the first process sends bodies of that size
	Rounds   int  // 0 to go on until finish is called

	Dir   string
	Index int
}

func (p *plan) start(t testing.TB, hosts ...*testbed.Host) (members []*testbed.Process) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p.Dir, p.Size = t.TempDir(), max(p.Size, 1000)
	for _, host := range hosts[len(p.Names):] {
		p.Names = append(p.Names, host.Name)
	}
	for i, host := range hosts {
		p.Index = i
		text, _ := json.Marshal(p)
		cmd := exec.Command(self, "-test.run=^TestAcrossHosts$")
		cmd.Env = append(os.Environ(), planVariable+"="+string(text))
		members = append(members, host.StartCommand(cmd))
	}
	return members
}

func (p *plan) finish(t testing.TB, members []*testbed.Process) {
	testbed.WriteFile(t, p.Dir, "finish", "")
	for _, member := range members {
		member.Succeed()
	}
}

// complete runs three rounds.
func (p plan) complete(t testing.TB, hosts ...*testbed.Host) {
	p.Rounds = 3
	p.finish(t, p.start(t, hosts...))
}

func (p *plan) join(t *testing.T) (*transporttest.Job, *transporttest.Host) {
	var blocks []placement.Block
	var hosts []placement.Host
	for i, name := range p.Names {
		blocks = append(blocks, placement.Block{Processes: 1, RanksPerProcess: 1, Host: i})
		hosts = append(hosts, placement.Host{Name: name})
	}
	layout, err := placement.New(1, blocks, hosts)
	if err != nil {
		t.Fatal(err)
	}
	identity := transport.Identity{Self: layout.Process(p.Index), Map: layout, Secret: []byte(p.Dir)}
	job, self := transporttest.JoinJob(t, identity, factory(t, false, p.Settings))
	if err := os.Symlink(string(self.Transport.Address()), filepath.Join(p.Dir, fmt.Sprint(p.Index))); err != nil {
		t.Fatal(err)
	}
	job.AddressOf = func(h *transporttest.Host) []byte {
		address, _ := os.Readlink(filepath.Join(p.Dir, fmt.Sprint(h.Self.Index)))
		return []byte(address)
	}
	for _, h := range job.Hosts {
		testbed.Eventually(t, "all have an address", func() bool { return len(job.AddressOf(h)) > 0 })
	}
	return job, self
}

// play is the life of one process. The first says in its headers when to stop.
func (p *plan) play(t *testing.T) {
	job, self := p.join(t)
	var bodies [][]byte
	for i := range job.Hosts {
		if bodies = append(bodies, transporttest.Pattern(i, p.Size)); p.OneWay && i > 0 {
			bodies[i] = bodies[i][:1]
		}
	}
	start := time.Now()
	for round, last := 1, false; !last; round++ {
		_, err := os.Stat(filepath.Join(p.Dir, "finish"))
		last = p.Index == 0 && (round == p.Rounds || p.Rounds == 0 && err == nil)
		for _, peer := range job.Hosts {
			if peer != self {
				self.Stream(peer, fmt.Append(nil, last), bodies[p.Index], transporttest.Contiguous)
			}
		}
		for i, peer := range job.Hosts {
			if peer != self {
				last = string(takeBody(t, job, self.From(peer), bodies[i])) == "true" || last
			}
		}
		fmt.Println("round", round, "at", time.Since(start).Seconds())
	}
	job.Spin("the process is drained", self.Drained)
}

// takeBody checks the next frame and returns its header.
func takeBody(t *testing.T, job *transporttest.Job, inbox *transporttest.Inbox, want []byte) []byte {
	whole := func() bool { return len(inbox.Frames) > 0 && inbox.Frames[0].Ended && inbox.Frames[0].Err == nil }
	job.Until("a body lands", func() bool { return whole() || inbox.Cause != nil })
	if !whole() {
		t.Fatal(inbox.Cause)
	}
	frame := inbox.Frames[0]
	if inbox.Frames = inbox.Frames[1:]; !bytes.Equal(frame.Body, want) {
		t.Fatal("a body is wrong")
	}
	return frame.Header
}
