// Package machine describes a modelled machine: its nodes, links and routes,
// and where a job's ranks lie on it. It knows nothing of time passing.
package machine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Version is that of the model file, and of a Description handed to a process.
const Version = 1

// Time is in picoseconds, since a fast link carries many bytes in a nanosecond.
type Time int64

// Units of Time.
const (
	Nanosecond Time = 1000
	Second          = 1e9 * Nanosecond
)

// A Wire is a kind of link.
type Wire struct {
	Latency   Time
	Bandwidth float64 // bytes per second, in each direction
}

// A Description is what a model file says. It has exactly one kind of network.
type Description struct {
	Version int
	Name    string

	Cores           int
	SendOverhead    Time // that a core spends on each frame
	ReceiveOverhead Time
	EagerLimit      int
	Memory          Wire // between the cores of a node
	Injection       Wire // between a node and the network

	Link           Wire
	PacketPayload  int
	PacketOverhead int  // bytes that each packet takes besides, outside a node
	ThroughFirst   bool // a link serves traffic in transit before that which enters there

	Torus     *Torus
	FatTree   *FatTree
	Dragonfly *Dragonfly
}

// Limits on a description.
const (
	maxLinks      = 1 << 24 // between nodes or switches, and also nodes
	maxCores      = 1 << 10
	maxEagerLimit = 1 << 20
	maxPacket     = 64 << 10
	maxName       = 64
	minBandwidth  = 1e3
	maxBandwidth  = 1e15
)

// A KeyError is a bad value in a description.
type KeyError struct {
	Key   string // as in the model file
	Cause string
}

func (e *KeyError) Error() string { return e.Key + " " + e.Cause }

func badKey(key, format string, args ...any) error {
	return &KeyError{key, fmt.Sprintf(format, args...)}
}

// Check returns the first fault of d, which is a *KeyError unless it concerns no one key.
func (d *Description) Check() error {
	return cmp.Or(
		CheckVersion(d.Version),
		checkName(d.Name),
		checkCount("node.cores", d.Cores, 1, maxCores),
		checkTime("node.send-overhead", d.SendOverhead, 0),
		checkTime("node.receive-overhead", d.ReceiveOverhead, Nanosecond), // or polling would stop time
		checkCount("node.eager-limit", d.EagerLimit, 0, maxEagerLimit),
		d.Memory.check("node."),
		d.Injection.check("injection."),
		d.Link.check("link."),
		checkCount("link.packet-payload", d.PacketPayload, 1, maxPacket),
		checkCount("link.packet-overhead", d.PacketOverhead, 0, d.PacketPayload),
		d.checkNetwork(),
	)
}

// CheckVersion refuses any version but this one.
func CheckVersion(version int) error {
	if version != Version {
		return badKey("version", "is %d, but this Navette reads version %d", version, Version)
	}
	return nil
}

func (d *Description) checkNetwork() error {
	switch has := [...]bool{d.Torus != nil, d.FatTree != nil, d.Dragonfly != nil}; has {
	case [...]bool{true, false, false}:
		return d.Torus.check()
	case [...]bool{false, true, false}:
		return d.FatTree.check()
	case [...]bool{false, false, true}:
		return d.Dragonfly.check()
	}
	return fmt.Errorf("a model needs exactly one of the tables [torus], [fat-tree] and [dragonfly]")
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return badKey("name", "must be printable text of 1 to %d bytes", maxName)
	}
	return nil
}

func checkCount(key string, n, least, most int) error {
	if n < least || n > most {
		return badKey(key, "is %d, but must be from %d to %d", n, least, most)
	}
	return nil
}

func checkTime(key string, t, least Time) error {
	if t < least || t > Second {
		return badKey(key, "must be from %dns to 1s", least/Nanosecond)
	}
	return nil
}

func (w Wire) check(prefix string) error {
	if math.IsNaN(w.Bandwidth) || w.Bandwidth < minBandwidth || w.Bandwidth > maxBandwidth {
		return badKey(prefix+"bandwidth", "must be from 1kB/s to 1000TB/s")
	}
	return checkTime(prefix+"latency", w.Latency, 0)
}

// checkLengths also sees that no product of the lengths overflows.
func checkLengths(key string, lengths []int, least, most int) error {
	switch {
	case len(lengths) < least || len(lengths) > most:
		return badKey(key, "has %d numbers, but needs %d to %d", len(lengths), least, most)
	case slices.ContainsFunc(lengths, func(n int) bool { return n < 1 }):
		return badKey(key, "has a number below 1")
	}
	return checkSize(key, lengths...)
}

func checkSize(key string, factors ...int) error {
	size := 1
	for _, factor := range factors {
		if factor > maxLinks/size {
			return badKey(key, "makes a machine of over %d nodes or links, which is the limit", maxLinks)
		}
		size *= max(factor, 1)
	}
	return nil
}

func product(factors []int) int {
	total := 1
	for _, factor := range factors {
		total *= factor
	}
	return total
}
