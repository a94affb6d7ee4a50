package control

import (
	"encoding/gob"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Message is one of the types below. Processes and hosts are named by their
// index in the job.
type Message any

func init() {
	for _, m := range []Message{
		Join{}, Welcome{}, Refusal{}, Failed{}, Finalized{}, Get{}, Put{}, Follow{}, Cards{}, Beat{},
		Setup{}, Start{}, Spawn{}, Signal{}, Kill{}, Routed{}, Input{}, Printed{},
		Ready{}, Bound{}, Overdue{}, Joined{}, Output{}, InputTaken{}, Exited{}, Stopped{}, HostFailed{}, Notice{}, Done{},
		BindGateway{}, GatewayBound{}, StartGateway{}, GatewayReady{}, LinkState{},
		Arrival{}, Awaited{}, Admission{}, Interrupted{}, Verdict{}, VerdictAck{},
		Suspected{}, Crashed{}, Aborted{}, Closing{}, Died{}, Released{},
		Apart{}, Rejoin{}, NextWorld{},
	} {
		gob.RegisterName(fmt.Sprintf("%T", m), m)
	}
}

// Between a process and its agent.
type (
	// Join is a process's first message.
	Join struct{ Process int }

	// Welcome answers Join.
	Welcome struct {
		Job    placement.Job
		Blocks []placement.Block
		Hosts  []placement.Host
		Secret []byte
		Relay  *route.Access // nil unless the job spans sites

		World   int  // how many have come before
		Survive bool // the job outlives its ranks
	}

	// Refusal answers a Join that cannot be granted.
	Refusal struct{ Reason string }

	// Failed says why a rank ends the job. It goes on to the launcher.
	Failed struct {
		Process, Rank, Status int
		Message               string
		Secondary             bool
	}

	// Finalized says that a process may now exit. It goes on to the launcher.
	Finalized struct{ Process int }
)

// On any link.
type (
	// Get asks the parent for a value. The answer is a Put, once the value exists.
	// Only a process asks for a card in this way; an agent follows the card's host.
	Get struct{ Key Key }

	// Put carries a value, or the reason why there will be none. Every agent
	// that it passes keeps it, so a value crosses a link once.
	Put struct {
		Key   Key
		Value []byte
		Error string
	}

	// Follow asks the parent for the cards of a host: those that it has, and all that come.
	Follow struct{ Host int }

	// Cards carries some of a host's cards, up the tree and down to those that follow it.
	Cards struct {
		Host   int
		Values []Put
	}

	// Beat shows that its sender is alive.
	Beat struct{}
)

// Key names a value that Get and Put carry.
type Key struct {
	Kind     Kind
	Index    int
	Platform string // of an executable, as in "linux/arm64"
}

// Kind is a family of keys.
type Kind int

// The kinds of value.
const (
	Card         Kind = iota // the addresses of process Index
	ProgramFile              // the executable of program Index
	AgentFile                // the navette command
	LibraryFiles             // the C libraries, packed
)

// From the launcher down the tree.
type (
	// Setup is an agent's first message. It has the agent start those below it.
	Setup struct {
		Self     Target
		Below    []Target
		Branches []Setup // more children, each reached in its own way
		Remote   Remote
		CPUs     []int // that the job may use on each host; empty for all
	}

	// Start has every agent check that its processes fit, and choose their processors.
	Start struct {
		Welcome  Welcome
		Programs []Program
		BySite   bool // Programs has one for each site
		Input    int  // the process that reads the launcher's input, or -1

		RankMemory int // the least that a rank needs
	}

	// Spawn has every agent start its processes. It completes the hosts of the Welcome.
	Spawn struct{ NUMA []placement.NUMANodes }

	// Signal is passed to every process. Sent up the tree, it says that an
	// agent was signalled.
	Signal struct{ Name string }

	// Kill ends every process.
	Kill struct{}

	// Routed carries a message to one host.
	Routed struct {
		Host    int
		Message Message
	}

	// Input is the next piece of standard input, or its end if empty.
	Input struct{ Data []byte }

	// Printed answers an Output that asked for it.
	Printed struct{ Stream Stream }
)

// From agents up the tree.
type (
	// Ready answers Setup.
	Ready struct{ Host, Cores int }

	// Bound answers Start.
	Bound struct {
		Host int
		NUMA placement.NUMANodes
	}

	// Overdue says that the card of a process is being waited for.
	Overdue struct{ Process int }

	// Joined says that a process has been welcomed.
	Joined struct{ Process int }

	// Output is the next piece of a stream, or its end if empty. With Confirm,
	// nothing follows until Printed comes back.
	Output struct {
		Stream  Stream
		Data    []byte
		Confirm bool
	}

	// InputTaken asks for the next Input.
	InputTaken struct{}

	// Exited follows everything that a process told its agent.
	Exited struct {
		Process int
		Status  int    // as a shell reports it
		Signal  string // that killed it, if any
		// Wrapped means that the status is unknown: the process that joined is
		// gone, but the wrapper that started it still runs.
		Wrapped bool
	}

	// Stopped says that nothing of one interrupted process runs any more, though its output may be on its way.
	Stopped struct{}

	// HostFailed says that a host is lost or cannot run its processes.
	HostFailed struct {
		Status  int
		Message string
		Lost    []int // the hosts that can no longer be heard
	}

	// Notice is a line for the user.
	Notice struct{ Text string }

	// Done is an agent's last message: nothing runs on it or below it.
	Done struct{}
)

// Stream is the standard output or standard error of a process.
type Stream struct {
	Process int
	Stderr  bool
}
