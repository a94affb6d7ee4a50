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

	// A shaped wire is a token bucket: after a rest, Burst bytes pass at BurstBandwidth.
	Burst          int
	BurstBandwidth float64
}

// A Description is what a model file says. It has exactly one kind of network.
type Description struct {
	Version int
	Name    string
	Hosts   []string // the names of the first nodes, by which a rank file may place ranks

	Cores           int
	SendOverhead    Time // that a core spends on each frame
	ReceiveOverhead Time
	EagerLimit      int
	Memory          Wire    // between the cores of a node, which share it
	CoreBandwidth   float64 // at which one core takes data from there, or 0 for no limit

	Injection                Wire // between a node and the network
	InjectionSendOverhead    Time // that a core spends besides on a frame between nodes
	InjectionReceiveOverhead Time
	SendBandwidth            float64 // at which a core copies such a frame to the network, or 0 if it need not
	ReceiveBandwidth         float64

	Link           Wire
	PacketPayload  int
	PacketOverhead int  // bytes that each packet takes besides, outside a node
	ThroughFirst   bool // a link serves traffic in transit before that which enters there

	Torus     *Torus
	FatTree   *FatTree
	Dragonfly *Dragonfly
	Sites     *Sites // nil for one site
}

// Limits on a description.
const (
	maxLinks      = 1 << 24 // between nodes or switches, and also nodes
	maxCores      = 1 << 22
	maxEagerLimit = 1 << 20
	maxPacket     = 64 << 10
	maxName       = 64
	maxBurst      = 1 << 30
	minBandwidth  = 1e3
	maxBandwidth  = 1e15
)

// Endless is the greatest bandwidth, at which data takes next to no time.
const Endless = maxBandwidth

// Flat describes so many nodes on one switch, where nothing takes time yet.
func Flat(name string, nodes, cores int) Description {
	free := Wire{Bandwidth: Endless}
	return Description{
		Version: Version, Name: name, Cores: cores, ReceiveOverhead: Nanosecond, EagerLimit: 64 << 10, PacketPayload: 4 << 10,
		Memory: free, Injection: free, Link: free, FatTree: &FatTree{Down: []int{nodes}},
	}
}

// Numbers returns the node of each of some host names, if d has them all. Case and domains
// make no difference where they are not needed.
func (d *Description) Numbers(names []string) (nodes []int, known bool) {
	byName := map[string]int{}
	for node, name := range slices.Backward(d.Hosts) {
		short, _, _ := strings.Cut(name, ".")
		byName[strings.ToLower(short)] = node
	}
	for node, name := range slices.Backward(d.Hosts) {
		byName[strings.ToLower(name)] = node
	}
	for _, name := range names {
		node, listed := byName[strings.ToLower(name)]
		if !listed || slices.Contains(nodes, node) {
			return nil, false
		}
		nodes = append(nodes, node)
	}
	return nodes, true
}

// Faster returns d with a network that has so many times the bandwidth, and that
// part of the latency and of the overheads. Nothing changes within a node.
func (d Description) Faster(bandwidth, latency float64) Description {
	shorten := func(t *Time) { *t = Time(min(float64(*t)/latency, float64(Second))) }
	widen := func(b *float64) { *b = min(max(*b*bandwidth, minBandwidth), maxBandwidth) }
	wires := []*Wire{&d.Injection, &d.Link}
	if d.Dragonfly != nil {
		d.Dragonfly = new(*d.Dragonfly)
		wires = append(wires, &d.Dragonfly.Global)
	}
	if d.Sites != nil {
		d.Sites = new(*d.Sites)
		wires = append(wires, &d.Sites.Link)
	}
	for _, w := range wires {
		shorten(&w.Latency)
		if widen(&w.Bandwidth); w.Burst > 0 {
			widen(&w.BurstBandwidth)
		}
	}
	for _, copying := range []*float64{&d.SendBandwidth, &d.ReceiveBandwidth} {
		if *copying > 0 {
			widen(copying)
		}
	}
	shorten(&d.InjectionSendOverhead)
	shorten(&d.InjectionReceiveOverhead)
	return d
}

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
		checkBandwidth("node.core-bandwidth", cmp.Or(d.CoreBandwidth, maxBandwidth)),
		d.Injection.check("injection."),
		checkTime("injection.send-overhead", d.InjectionSendOverhead, 0),
		checkTime("injection.receive-overhead", d.InjectionReceiveOverhead, 0),
		checkBandwidth("injection.send-bandwidth", cmp.Or(d.SendBandwidth, maxBandwidth)),
		checkBandwidth("injection.receive-bandwidth", cmp.Or(d.ReceiveBandwidth, maxBandwidth)),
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
	if err := d.checkTopology(); err != nil {
		return err
	}
	return d.Sites.check(d.networkFor(maxLinks))
}

// networkFor returns the network of a site that needs so many nodes.
func (d *Description) networkFor(nodes int) network {
	switch {
	case d.Torus != nil:
		return d.Torus.holding(nodes)
	case d.FatTree != nil:
		return newFatTree(d.FatTree)
	}
	return d.Dragonfly
}

func (d *Description) checkTopology() error {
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

func checkBandwidth(key string, bandwidth float64) error {
	if math.IsNaN(bandwidth) || bandwidth < minBandwidth || bandwidth > maxBandwidth {
		return badKey(key, "must be from 1kB/s to 1000TB/s")
	}
	return nil
}

func (w Wire) check(prefix string) error {
	err := cmp.Or(checkBandwidth(prefix+"bandwidth", w.Bandwidth), checkTime(prefix+"latency", w.Latency, 0), checkCount(prefix+"burst", w.Burst, 0, maxBurst))
	switch {
	case err != nil || w.Burst == 0 && w.BurstBandwidth == 0:
		return err
	case w.Burst == 0 || w.BurstBandwidth < w.Bandwidth:
		return badKey(prefix+"burst-bandwidth", "goes with burst, and must be at least the bandwidth")
	}
	return checkBandwidth(prefix+"burst-bandwidth", w.BurstBandwidth)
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
