package replay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// gaps is what a script cannot model.
type gaps struct {
	kept     []time.Duration // by site
	recorded []string        // the calls whose collectives keep their steps
	halves   int             // messages that lack a side
	windows  bool
	threads  bool
}

func (g *gaps) noteRecorded(c *compiler, p *analyze.Part) {
	if p.Starter == none || p.Internal {
		return
	}
	// A constructor's few messages would take much the same way anywhere.
	if name := c.siteOf(p.Rank, p.Starter).Name; !slices.Contains(g.recorded, name) && !strings.Contains(strings.ToLower(name), "split") {
		g.recorded = append(g.recorded, name)
	}
}

func (g *gaps) sentences(t *analyze.Trace) (all []string) {
	say := func(holds bool, format string, args ...any) {
		if holds {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	kept, keepers := g.keepers(t)
	say(t.Incomplete, "The trace is incomplete: the replay has only what is in it.")
	say(isOversubscribed(t), "The traced run had more ranks than cores, so its computing times include waits for a core.")
	say(len(keepers) > 0, "%.1f%% of the ranks' time stays as traced, in calls that the model has nothing for: %s.", 100*kept, listed(keepers))
	say(len(g.recorded) > 0, "The messages of %s stay as traced; another machine might take other algorithms.", listed(g.recorded))
	say(g.halves > 0, "%d messages are left out, whose send or receive is not in the trace.", g.halves)
	say(g.windows, "One-sided accesses cross the network, but locks and polling of a window do not depend on them.")
	say(g.threads, "Calls of several threads overlap. They keep the order that they had.")
	return all
}

// keepers returns the share of time that stays as traced, and the calls that matter in it.
func (g *gaps) keepers(t *analyze.Trace) (share float64, names []string) {
	const least = 0.002
	shares := map[string]float64{}
	for site, kept := range g.kept {
		part := float64(kept) / float64(max(t.Duration, 1)) / float64(len(t.Ranks))
		shares[t.Sites[site].Name] += part
		share += part
	}
	for name, part := range shares {
		if part >= least {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return share, names
}

func isOversubscribed(t *analyze.Trace) bool {
	load := make([]int, len(t.Hosts))
	for _, r := range t.Ranks {
		if r.Host != none {
			if load[r.Host]++; load[r.Host] > t.HostCores[r.Host] && t.HostCores[r.Host] > 0 {
				return !t.Modelled
			}
		}
	}
	return false
}

func listed(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
