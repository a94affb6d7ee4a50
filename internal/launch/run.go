package launch

import (
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/output"
	"github.com/navette-mpi/navette/internal/launch/serial"
)

const secretSize = 32

// launcher is the state of a running job. All of it belongs to the loop.
type launcher struct {
	job     *Job
	loop    *serial.Loop
	root    *agent.Agent
	printer *output.Printer
	files   *executables
	world   *placement.Map
	stdin   io.Reader

	gateways *gateways // nil without a site file
	coupling *coupling // nil unless sites start apart
	follower *follower // nil unless another site's launcher leads

	programs     []control.Program
	hosts        []placement.Host // with their cores and NUMA nodes, as agents report them
	ready, bound int              // hosts
	suspending   bool
	started      bool
	procs        procTable
	survival     survival
	ending       ending
	exits        map[int]int // statuses by process, if they are to be listed
	status       int         // settled before the loop stops
}

// Run runs the job to its end, passing on this process's signals. It explains
// any failure on Stderr, and returns the exit status.
func Run(job *Job, streams Streams) int {
	signals := make(chan os.Signal, 8)
	defer catchSignals(signals)()
	files := newExecutables(job)
	defer files.remove()
	world, err := job.world(placement.Job(mathrand.Uint32()))
	if err != nil {
		fmt.Fprintf(streams.Stderr, "navette: %v\n", err)
		return 1
	}

	l := &launcher{job: job, loop: serial.Start(), files: files, stdin: streams.Stdin}
	l.setWorld(world)
	defer l.prepareSites()()
	l.root = agent.StartRoot(job.HostEnv, func(m control.Message) { l.loop.Post(func() { l.fromTree(m) }) })
	defer l.root.Close()
	l.printer = output.Start(l.outputOptions(streams))
	defer l.printer.Close()
	l.loop.Post(l.begin)
	for {
		select {
		case s := <-signals:
			l.loop.Post(func() { l.signalled(signalName(s)) })
		case <-l.loop.Stopped():
			return l.status
		}
	}
}

func (l *launcher) setWorld(world *placement.Map) {
	l.world, l.hosts = world, slices.Clone(world.Hosts())
	l.procs.processes = make([]processState, world.Processes())
}

// begin compiles what needs it, and then builds the tree.
func (l *launcher) begin() {
	for _, notice := range l.job.Notices {
		l.printer.Say(notice)
	}
	go func() {
		programs, err := l.files.prepare()
		l.loop.Post(func() {
			switch l.programs = programs; {
			case err != nil:
				l.fail(failure{1, err.Error()})
			case l.ending.killed:
			case l.gateways != nil:
				l.gateways.start()
			default:
				l.connect()
			}
		})
	}()
}

func (l *launcher) connect() {
	l.root.Deliver(l.job.tree())
	if l.job.Timeout > 0 {
		l.loop.After(l.job.Timeout, l.timedOut)
	}
}

func (l *launcher) fromTree(m control.Message) {
	if l.follower != nil {
		l.follower.fromTree(m)
		return
	}
	switch m := m.(type) {
	case control.Output:
		l.print(m)
	case control.Notice:
		l.printer.Say(m.Text)
	case control.Ready:
		l.hostReady(m)
	case control.Bound:
		l.hostBound(m)
	case control.InputTaken:
		go l.readInput()
	case control.Get:
		l.sendFile(m.Key, l.root)
	case control.Overdue:
		l.awaited(m.Process)
	case control.Cards:
		for _, card := range m.Values {
			l.procs.processes[card.Key.Index].published = true
		}
	case control.Joined:
		l.joined(m.Process)
	case control.Rejoin:
		l.rejoin(m)
	case control.Finalized:
		l.finalized(m.Process)
	case control.Failed:
		l.rankFailed(m)
	case control.Exited:
		l.noteExit(m)
		l.exited(m)
	case control.HostFailed:
		l.hostFailed(m)
	case control.Crashed:
		l.crashed(m)
	case control.Aborted:
		l.aborted(m)
	case control.Suspected:
		l.suspected(m)
	case control.Closing:
		l.closing(m)
	case control.Signal:
		l.signalled(m.Name)
	case control.Stopped:
		l.stopped()
	case control.Interrupted:
		if m.Again || !l.ending.interrupted {
			l.interruptWithGrace(m.Message)
		}
	case control.Done:
		l.finish()
	}
}

// hostReady describes the job to the agents when the last has answered.
func (l *launcher) hostReady(m control.Ready) {
	l.hosts[m.Host].Cores = m.Cores
	if l.job.Verbose {
		l.printer.Say(fmt.Sprintf("%s is ready, with %d cores for %d processes", l.hosts[m.Host], m.Cores, l.world.ProcessesOn(m.Host)))
	}
	if l.ready++; l.ready < len(l.hosts) || l.ending.killed {
		return
	}
	start := control.Start{
		Welcome:  control.Welcome{Job: l.world.Job(), Blocks: l.world.Blocks(), Hosts: slices.Clone(l.hosts), Secret: make([]byte, secretSize)},
		Programs: l.programs, Input: -1, RankMemory: settings.RankMemory.Get(l.job.Settings),
	}
	start.Welcome.Survive = l.survives()
	rand.Read(start.Welcome.Secret)
	if l.gateways != nil {
		start.BySite, start.Welcome.Relay = true, l.gateways.access()
	}
	if l.job.Input >= 0 {
		start.Input = int(l.world.ProcessOf(l.job.Input).Index)
	}
	l.root.Deliver(start)
}

// hostBound starts the processes when the last host has found room for its own,
// so that a job which cannot have all its hosts runs nothing.
func (l *launcher) hostBound(m control.Bound) {
	l.hosts[m.Host].NUMA = m.NUMA
	if l.bound++; l.bound < len(l.hosts) || l.ending.killed {
		return
	}
	var spawn control.Spawn
	for _, host := range l.hosts {
		spawn.NUMA = append(spawn.NUMA, host.NUMA)
	}
	l.started = true
	l.root.Deliver(spawn)
}

func (l *launcher) sendFile(key control.Key, to *agent.Agent) {
	go func() {
		answer := control.Put{Key: key}
		var err error
		if answer.Value, err = l.files.read(key); err != nil {
			answer.Error = err.Error()
		}
		to.Deliver(answer)
	}()
}

// toHostOf sends m to the agent of a process. It is safe off the loop.
func (l *launcher) toHostOf(process int, m control.Message) {
	l.root.Deliver(control.Routed{Host: l.hostOf(process), Message: m})
}
