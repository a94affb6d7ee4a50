package job

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/dynamic"
	"github.com/navette-mpi/navette/internal/trace/record"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/inproc"
	"github.com/navette-mpi/navette/internal/wan/gateway"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// LocalConfig describes a job whose processes all live in the calling one, for tests.
type LocalConfig struct {
	Map *placement.Map

	// Plan, if set, joins the sites of Map by gateways. Its addresses are ignored.
	Plan *route.Plan

	// Settings are given by name. Unless they name a transport, processes are
	// joined by package inproc, which delays frames by up to MaxDelay.
	Settings map[string]string
	MaxDelay time.Duration
	Seed     uint64

	Abort func(rank, code int)
}

// A Local is such a job.
type Local struct {
	Processes []*engine.Process
	Ranks     []*engine.Rank     // by world rank
	Gateways  []*gateway.Gateway // as in the plan
}

// StartLocal starts every process of a job.
func StartLocal(config LocalConfig) (*Local, error) {
	texts := map[string]string{settings.Spin.Name: "0s"} // the processes share threads
	for name, text := range config.Settings {
		if text != "" {
			texts[name] = text
		}
	}
	if texts[settings.Interfaces.Name] == "" {
		texts[settings.Interfaces.Name] = "127.0.0.1/8" // whatever hosts the map names
	}
	values, err := settings.Parse(texts)
	if err != nil {
		return nil, err
	}
	networks := networksFor(values)
	if config.Settings[settings.Transport.Name] == "" {
		networks = []network{inProcess(config)}
	}
	m, secret := config.Map, []byte(rand.Text())
	cards := make([][]byte, m.Processes())
	find := func(_ context.Context, peer placement.Process) ([]byte, error) { return cards[peer.Index], nil }
	local := new(Local)
	var detector engine.FailureDetector
	if settings.Survive.Get(values) {
		detector = &localDetector{job: local}
	}
	access, err := local.startGateways(config.Plan, values)
	if err != nil {
		return nil, err
	}
	for i := range cards {
		publish := func(card []byte) error {
			cards[i] = card
			return nil
		}
		p, err := start(engine.Config{
			Self: m.Process(i), Map: m, Settings: values, Clock: clock.Real{}, Abort: config.Abort, FailureDetector: detector,
		}, acrossSites(networks, access, m.BlockOf(m.Process(i)).Site), transport.Identity{Self: m.Process(i), Map: m, Secret: secret}, publish, find)
		if err != nil {
			local.Fail(err)
			return nil, errors.Join(err, local.Close())
		}
		local.Processes = append(local.Processes, p)
		for r := range p.Ranks() {
			local.Ranks = append(local.Ranks, p.Rank(r))
		}
	}
	for _, p := range local.Processes {
		if err := connectAtStart(p); err != nil {
			local.Fail(err)
			return nil, errors.Join(err, local.Close())
		}
	}
	return local, nil
}

// inProcess joins the first transports of all processes, their second ones, and so on.
func inProcess(config LocalConfig) network {
	var fabrics []*inproc.Network
	made := map[placement.Process]int{}
	return network{name: "inproc", new: func(id transport.Identity, _ settings.Values) (transport.Transport, error) {
		vci := made[id.Self]
		if made[id.Self]++; vci == len(fabrics) {
			fabrics = append(fabrics, &inproc.Network{MaxDelay: config.MaxDelay, Seed: config.Seed})
		}
		return fabrics[vci].New(id)
	}}
}

// Fail ends every wait of every rank with err.
func (l *Local) Fail(err error) {
	for _, p := range l.Processes {
		p.Fail(err)
	}
}

// Close finalizes the ranks that have not done so, and stops all processes.
func (l *Local) Close() error {
	for _, r := range l.Ranks {
		_ = r.Finalize() // it fails only when repeated
	}
	var closing errgroup.Group
	for _, p := range l.Processes {
		record.Of(p).Finish()
		closing.Go(func() error { return dynamic.Close(p) })
	}
	return errors.Join(closing.Wait(), l.closeGateways())
}
