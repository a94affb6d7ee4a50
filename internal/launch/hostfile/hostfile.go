// Package hostfile reads the ways in which people name the hosts of a job: the
// host files of Open MPI and of Hydra, host lists, rank files, and the allocations
// of batch systems.
//
// Every reader returns each host once, in order of first mention, with the
// slots of all its mentions added up. Names are compared whole, ignoring case.
package hostfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limits on what is read.
const (
	MaxHosts    = 1 << 20 // mentions of hosts, after ranges are expanded
	MaxSlots    = math.MaxInt32
	MaxFileSize = 64 << 20
)

// Host is one machine and what may be placed on it.
type Host struct {
	Name     string // a host name, an alias of ssh, or an address without brackets
	User     string // login name; empty for the default
	Port     int    // of ssh; 0 for the default
	Slots    int    // 0 for a bare name, which leaves the count to the launcher
	MaxSlots int    // bound even when oversubscribing; 0 for none
}

// hostList merges the mentions of hosts.
type hostList struct {
	hosts    []Host
	index    map[string]int
	mentions []int // positions in hosts
	// listsSlots says that a bare name was repeated, as schedulers write
	// their files. Every bare name then stands for one slot.
	listsSlots bool
}

func (r *hostList) add(h Host) error {
	if len(r.mentions) == MaxHosts {
		return errTooManyHosts
	}
	key := strings.ToLower(h.Name)
	i, seen := r.index[key]
	if !seen {
		r.mentions = append(r.mentions, len(r.hosts))
		if r.index == nil {
			r.index = map[string]int{}
		}
		r.index[key] = len(r.hosts)
		r.hosts = append(r.hosts, h)
		return nil
	}
	r.mentions = append(r.mentions, i)
	r.listsSlots = r.listsSlots || h.Slots == 0
	return r.hosts[i].merge(h)
}

func (r *hostList) result() []Host {
	if r.listsSlots {
		for i := range r.hosts {
			r.hosts[i].Slots = max(r.hosts[i].Slots, 1)
		}
	}
	return r.hosts
}

func (h *Host) merge(again Host) error {
	if !agree(&h.User, again.User) {
		return fmt.Errorf("%s was given the user %s before, and now %s", h.Name, h.User, again.User)
	}
	if !agree(&h.Port, again.Port) {
		return fmt.Errorf("%s was given the port %d before, and now %d", h.Name, h.Port, again.Port)
	}
	if !agree(&h.MaxSlots, again.MaxSlots) {
		return fmt.Errorf("%s was given max_slots=%d before, and now %d", h.Name, h.MaxSlots, again.MaxSlots)
	}
	before, more := max(h.Slots, 1), max(again.Slots, 1)
	if more > MaxSlots-before {
		return fmt.Errorf("%s has more than %d slots", h.Name, MaxSlots)
	}
	h.Slots = before + more
	return h.checkBound()
}

func (h *Host) checkBound() error {
	if h.MaxSlots > 0 && h.Slots > h.MaxSlots {
		return fmt.Errorf("%s has %d slots, more than its max_slots=%d", h.Name, h.Slots, h.MaxSlots)
	}
	return nil
}

// agree sets a field that is still unset, and reports false if it holds another value.
func agree[T comparable](field *T, value T) bool {
	var unset T
	if *field == unset {
		*field = value
	}
	return value == unset || *field == value
}

func parseCount(what, text string, limit int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > limit {
		return 0, fmt.Errorf("%s must be a whole number from 1 to %d, not %s", what, limit, quote(text))
	}
	return n, nil
}

// quote shows a user's text in a message, cut to a readable length.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return strconv.Quote(text)
}
