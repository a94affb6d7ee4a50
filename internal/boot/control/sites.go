package control

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Gateways are the leaves of a tree of their own, which outlives that of the
// ranks. In it, a gateway's number in the plan stands for its host.
type (
	// BindGateway has a gateway open the port for its links.
	BindGateway struct {
		Listens  bool
		Port     int // 0 for any that the settings allow
		Loopback bool
		Settings map[string]string
	}

	// GatewayBound answers BindGateway.
	GatewayBound struct{ Gateway, Port int }

	// StartGateway follows when all ports are known.
	StartGateway struct {
		Plan    route.Plan
		Secret  []byte
		Tunnels map[string][]string // the commands whose streams are a link, by its address
	}

	// GatewayReady answers StartGateway.
	GatewayReady struct{ Entrance route.Entrance }

	// LinkState says that a link is up, or why it is down.
	LinkState struct {
		Link  int
		Error string
	}
)

// Where sites start apart, the launcher of the first site leads. Each of the
// others hangs its tree under the leader's, by a stream through the gateways.
type (
	// Arrival is a site's first message to the leader.
	Arrival struct {
		Site     int
		Hosts    []string
		Blocks   []placement.Block // with hosts numbered within the site
		Settings map[string]string // those given that must be the same everywhere
		Timeout  time.Duration
	}

	// Awaited lists the sites that have not yet arrived.
	Awaited struct{ Sites []int }

	// Admission says that all have, and numbers a site's hosts.
	Admission struct{ FirstHost int }

	// Interrupted tells the leader that the launcher of another site got SIGINT.
	Interrupted struct {
		Message string
		Again   bool
	}

	// Verdict is how the job has ended.
	Verdict struct {
		Status  int
		Message string
	}

	// VerdictAck answers Verdict.
	VerdictAck struct{}
)
