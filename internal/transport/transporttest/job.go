package transporttest

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// patience is how long a test waits for something that must happen.
const patience = 30 * time.Second

// A Factory makes the transport of one process.
type Factory = func(transport.Identity) (transport.Transport, error)

// Job is a set of started hosts on one machine, driven by the test's goroutine.
type Job struct {
	Map   *placement.Map
	Hosts []*Host

	// AddressOf gives the address with which links to a host are opened.
	AddressOf func(*Host) []byte

	t    testing.TB
	wake chan struct{}
}

// NewJob starts the given number of processes. They are closed when the test ends.
func NewJob(t testing.TB, processes int, factory Factory) *Job {
	t.Helper()
	layout, err := placement.New(placement.Job(mathrand.Uint32()),
		[]placement.Block{{Processes: processes, RanksPerProcess: 1}}, []placement.Host{{Name: "localhost"}})
	if err != nil {
		t.Fatal(err)
	}
	job, secret := newJob(t, layout), []byte(rand.Text())
	for _, host := range job.Hosts {
		host.start(factory, secret)
	}
	return job
}

// JoinJob starts one process of a job whose others run elsewhere. Their Hosts
// only stand for them, so the caller must set AddressOf.
func JoinJob(t testing.TB, identity transport.Identity, factory Factory) (*Job, *Host) {
	t.Helper()
	job := newJob(t, identity.Map)
	self := job.Hosts[identity.Self.Index]
	self.start(factory, identity.Secret)
	return job, self
}

func newJob(t testing.TB, layout *placement.Map) *Job {
	job := &Job{Map: layout, t: t, wake: make(chan struct{}, 1)}
	job.AddressOf = func(h *Host) []byte { return h.Transport.Address() }
	for i := range layout.Processes() {
		job.Hosts = append(job.Hosts, &Host{
			Self: layout.Process(i), job: job,
			links: map[*Host]transport.Link{}, inboxes: map[placement.Process]*Inbox{},
		})
	}
	return job
}

func (h *Host) start(factory Factory, secret []byte) {
	t := h.job.t
	t.Helper()
	var err error
	if h.Transport, err = factory(transport.Identity{Self: h.Self, Map: h.job.Map, Secret: secret}); err != nil {
		t.Fatal(err)
	}
	if err := h.Transport.Start(h); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
}

// Until drives the given hosts, or all, until done reports true. Whenever
// nothing moves it arms them and sleeps, so a lost wake-up fails the test.
func (j *Job) Until(what string, done func() bool, hosts ...*Host) {
	j.t.Helper()
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for start := time.Now(); !done(); {
		if time.Since(start) > patience {
			j.t.Fatalf("polled in vain until %s", what)
		}
		if j.poll(hosts) || done() {
			continue
		}
		if j.arm(hosts) {
			select {
			case <-j.wake:
			case <-deadline.C:
				j.t.Fatalf("no wake-up came while waiting until %s", what)
			}
		}
		for _, h := range j.open(hosts) {
			h.Lock()
			h.Transport.Disarm()
			h.Unlock()
		}
	}
}

// AwaitWake waits until a transport wakes its host.
func (j *Job) AwaitWake() {
	j.t.Helper()
	select {
	case <-j.wake:
	case <-time.After(patience):
		j.t.Fatal("no wake-up came")
	}
}

// Spin is like Until but never arms, so it also sees changes that wake nobody.
func (j *Job) Spin(what string, done func() bool, hosts ...*Host) {
	j.t.Helper()
	for start := time.Now(); !done(); {
		if time.Since(start) > patience {
			j.t.Fatalf("polled in vain until %s", what)
		}
		if !j.poll(hosts) {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

func (j *Job) poll(hosts []*Host) (moved bool) {
	for _, h := range j.open(hosts) {
		moved = h.Poll() || moved
	}
	return moved
}

// ForgetWakes drops a stale wake-up, which would hide a lost one.
func (j *Job) ForgetWakes() {
	select {
	case <-j.wake:
	default:
	}
}

func (j *Job) arm(hosts []*Host) bool {
	j.ForgetWakes()
	for _, h := range j.open(hosts) {
		if !h.locked(h.Transport.Arm) {
			return false
		}
	}
	return true
}

func (j *Job) open(hosts []*Host) (open []*Host) {
	if len(hosts) == 0 {
		hosts = j.Hosts
	}
	for _, h := range hosts {
		if h.Transport != nil && !h.closing {
			open = append(open, h)
		}
	}
	return open
}
