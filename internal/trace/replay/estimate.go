package replay

import (
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// The distances between ranks.
const (
	inHost = iota
	inSite
	acrossSites
	distances
)

// tracedHosts returns each rank's host, numbered site by site; their names; and how many each site has.
// A rank whose file is missing is alone on a host.
func tracedHosts(t *analyze.Trace) (hosts []int, names []string, perSite []int) {
	var sites []string
	number := make([]int, len(t.Hosts))
	for _, site := range t.HostSites {
		if slices.Contains(sites, site) {
			continue
		}
		sites, perSite = append(sites, site), append(perSite, 0)
		for host, name := range t.Hosts {
			if t.HostSites[host] == site {
				number[host], names = len(names), append(names, name)
				perSite[len(perSite)-1]++
			}
		}
	}
	for _, r := range t.Ranks {
		if r.Host != none {
			hosts = append(hosts, number[r.Host])
			continue
		}
		hosts, names = append(hosts, len(names)), append(names, "")
		perSite[len(perSite)-1]++
	}
	return hosts, names, perSite
}

// Estimate returns a rough model of the machine that a trace was recorded on, with the ranks as they lay.
// It goes by the quicker of the trace's own messages, and takes each site's hosts to be on one switch.
func Estimate(t *analyze.Trace) (*machine.Machine, error) {
	hosts, names, perSite := tracedHosts(t)
	load := make([]int, len(names))
	for _, host := range hosts {
		load[host]++
	}
	d, wires := machine.Flat("estimate", slices.Max(perSite), slices.Max(load)), estimateWires(t)
	d.Hosts, d.CoreBandwidth, d.Memory.Latency = names, wires[inHost].Bandwidth, wires[inHost].Latency
	if slices.Max(perSite) > 1 {
		d.Injection = machine.Wire{Latency: wires[inSite].Latency / 2, Bandwidth: wires[inSite].Bandwidth}
	}
	if len(perSite) > 1 {
		d.Sites = &machine.Sites{Nodes: perSite, Link: wires[acrossSites]}
		d.Sites.Link.Latency = max(d.Sites.Link.Latency-2*d.Injection.Latency, 0)
	}
	return machine.NewPlaced(d, hosts)
}

func distance(t *analyze.Trace, m *analyze.Message) int {
	switch from, to := t.Ranks[m.Send.Rank].Host, t.Ranks[m.Receive.Rank].Host; {
	case from == to:
		return inHost
	case t.HostSites[from] == t.HostSites[to]:
		return inSite
	}
	return acrossSites
}

func estimateWires(t *analyze.Trace) [distances]machine.Wire {
	const least = 1e4
	large := [distances]int64{16 << 10, 4 << 10, 4 << 10} // enough to tell a bandwidth by
	// These stand where the trace has no message to go by.
	wires := [distances]machine.Wire{
		{Latency: 200 * machine.Nanosecond, Bandwidth: 10e9}, {Latency: 10e3 * machine.Nanosecond, Bandwidth: 1.25e9}, {Latency: 1e6 * machine.Nanosecond, Bandwidth: 125e6},
	}
	var flights [distances][]time.Duration
	streams := map[[3]int][][2]time.Duration{} // by distance, and what the messages share
	var bytes, busy [distances]float64
	for i := range t.Messages {
		m := &t.Messages[i]
		if !m.Whole() || m.Arrived == never || m.Send.Rank == m.Receive.Rank {
			continue
		}
		d := distance(t, m)
		if flights[d] = append(flights[d], m.Arrived-m.Send.Start); m.Bytes >= large[d] && m.Receive.Start <= m.Moved {
			key := [3]int{d, int(m.Receive.Rank)}
			if d != inHost {
				key[1] = t.Ranks[m.Receive.Rank].Host
			}
			streams[key], bytes[d] = append(streams[key], [2]time.Duration{m.Moved, m.Receive.Complete}), bytes[d]+float64(m.Bytes)
		}
	}
	for d := range wires {
		if slices.Sort(flights[d]); len(flights[d]) > 0 {
			wires[d].Latency = machine.Time(min(flights[d][len(flights[d])/10], time.Second)) * machine.Nanosecond
		}
	}
	for key, spans := range streams {
		busy[key[0]] += covered(spans, time.Duration(wires[key[0]].Latency/machine.Nanosecond)).Seconds()
	}
	for d := range wires {
		if busy[d] > 0 {
			wires[d].Bandwidth = min(max(bytes[d]/busy[d], least), machine.Endless)
		}
	}
	return wires
}

// covered returns how long any of some transfers was under way, each after its latency.
func covered(spans [][2]time.Duration, latency time.Duration) (total time.Duration) {
	slices.SortFunc(spans, func(a, b [2]time.Duration) int { return slices.Compare(a[:], b[:]) })
	var end time.Duration
	for _, span := range spans {
		total, end = total+max(span[1]-max(span[0]+latency, end), 0), max(end, span[1])
	}
	return total
}

// PlaceAsTraced puts a trace's ranks on a model as they lay on several hosts, if they fit so.
// Otherwise they fill each node before the next.
func PlaceAsTraced(t *analyze.Trace, d machine.Description) (*machine.Machine, error) {
	if hosts, names, _ := tracedHosts(t); len(t.Hosts) > 1 && !t.Modelled {
		if numbers, known := d.Numbers(names); known {
			for rank, host := range hosts {
				hosts[rank] = numbers[host]
			}
		}
		if m, err := machine.NewPlaced(d, hosts); err == nil {
			return m, nil
		}
	}
	return machine.New(d, "", len(t.Ranks))
}
