// Package libfabric loads the library at run time and opens an endpoint on one
// of its providers. It needs Linux, cgo and the build tag ofi; without them it
// only says so.
package libfabric

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// ErrAbsent is the kind of error that says that there is nothing to use.
var ErrAbsent = errors.New("no fabric")

type absence struct{ error }

func (absence) Is(target error) bool { return target == ErrAbsent }

func absent(format string, args ...any) error { return absence{fmt.Errorf(format, args...)} }

// Config says which endpoint to open.
type Config struct {
	Library      string
	Provider     string // empty for the best
	Domain       string // empty for the first
	HardwareOnly bool   // unless Provider names another
	Force        fabric.Modes

	// IPs are those on which a software provider may listen, the best first.
	IPs []netip.Addr
}

// An offer is one way to open an endpoint that can do all that is needed.
type offer struct {
	provider string // with its layers, as in "verbs;ofi_rxm"
	domain   string
	ip       netip.Addr
}

// The providers that are taken unasked, the best first.
var (
	hardware = []string{"cxi", "efa", "verbs", "opx", "gni", "psm2"}
	software = []string{"tcp", "net"}
)

func (o offer) core() string {
	core, _, _ := strings.Cut(o.provider, ";")
	return core
}

func (o offer) overSockets() bool { return o.ip.IsValid() && !slices.Contains(hardware, o.core()) }

// choose returns the index of the best offer that c allows.
func (c Config) choose(offers []offer) (int, error) {
	providers := slices.Concat(hardware, software)
	if c.Provider != "" {
		providers = []string{c.Provider}
	} else if c.HardwareOnly {
		providers = hardware
	}
	for _, name := range providers {
		named := func(o offer) bool { return strings.EqualFold(o.provider, name) || strings.EqualFold(o.core(), name) }
		if slices.ContainsFunc(offers, named) {
			return c.chooseDomain(offers, name, named)
		}
	}
	return 0, absent("libfabric has no provider %s with reliable tagged messages and remote memory access here; it has %s",
		strings.Join(providers, " or "), list(offers, func(o offer) string { return o.provider }))
}

func (c Config) chooseDomain(offers []offer, provider string, named func(offer) bool) (int, error) {
	best, bestRank := -1, 0
	for i, o := range offers {
		if !named(o) || c.Domain != "" && o.domain != c.Domain {
			continue
		}
		rank := 0
		if c.Domain == "" && o.overSockets() {
			rank = slices.Index(c.IPs, o.ip)
		}
		if rank >= 0 && (best < 0 || rank < bestRank) {
			best, bestRank = i, rank
		}
	}
	if best >= 0 {
		return best, nil
	}
	own := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !named(o) })
	domains := list(own, func(o offer) string { return o.domain })
	if c.Domain != "" {
		return 0, fmt.Errorf("libfabric's provider %s has no domain %s; it has %s", provider, c.Domain, domains)
	}
	return 0, fmt.Errorf("libfabric's provider %s is on none of the addresses %v; set ofi-domain to one of %s", provider, c.IPs, domains)
}

func list(offers []offer, name func(offer) string) string {
	var names []string
	for _, o := range offers {
		names = append(names, name(o))
	}
	if len(names) == 0 {
		return "none"
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
