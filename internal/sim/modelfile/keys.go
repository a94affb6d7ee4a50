package modelfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A key is one that a file may have.
type key struct {
	name     string
	into     any // a pointer to its field
	required bool
}

const required, optional = true, false

// newDescription has the defaults, and the networks that a file has tables for.
func newDescription(name string, tree map[string]any) *machine.Description {
	return &machine.Description{
		Name: name, EagerLimit: 8 << 10, PacketPayload: 4 << 10,
		Torus: newIf[machine.Torus](tree["torus"]), FatTree: newIf[machine.FatTree](tree["fat-tree"]),
		Dragonfly: newIf[machine.Dragonfly](tree["dragonfly"]), Sites: newIf[machine.Sites](tree["sites"]),
	}
}

func newIf[T any](table any) *T {
	if table == nil {
		return nil
	}
	return new(T)
}

// keysOf lists all keys, in the order of a file. Those of tables that d lacks lead to zeros.
func keysOf(d *machine.Description) []key {
	torus, fatTree := cmp.Or(d.Torus, new(machine.Torus)), cmp.Or(d.FatTree, new(machine.FatTree))
	dragonfly, sites := cmp.Or(d.Dragonfly, new(machine.Dragonfly)), cmp.Or(d.Sites, new(machine.Sites))
	return []key{
		{"version", &d.Version, required},
		{"name", &d.Name, optional},
		{"hosts", &d.Hosts, optional},
		{"node.cores", &d.Cores, required},
		{"node.send-overhead", &d.SendOverhead, required},
		{"node.receive-overhead", &d.ReceiveOverhead, required},
		{"node.eager-limit", &d.EagerLimit, optional},
		{"node.latency", &d.Memory.Latency, required},
		{"node.bandwidth", &d.Memory.Bandwidth, required},
		{"node.core-bandwidth", &d.CoreBandwidth, optional},
		{"injection.latency", &d.Injection.Latency, required},
		{"injection.bandwidth", &d.Injection.Bandwidth, required},
		{"injection.burst", &d.Injection.Burst, optional},
		{"injection.burst-bandwidth", &d.Injection.BurstBandwidth, optional},
		{"injection.send-overhead", &d.InjectionSendOverhead, optional},
		{"injection.receive-overhead", &d.InjectionReceiveOverhead, optional},
		{"injection.send-bandwidth", &d.SendBandwidth, optional},
		{"injection.receive-bandwidth", &d.ReceiveBandwidth, optional},
		{"link.latency", &d.Link.Latency, required},
		{"link.bandwidth", &d.Link.Bandwidth, required},
		{"link.packet-payload", &d.PacketPayload, optional},
		{"link.packet-overhead", &d.PacketOverhead, optional},
		{"link.through-first", &d.ThroughFirst, optional},
		{"torus.shape", &torus.Shape, d.Torus != nil},
		{"torus.partitions", &torus.Partitions, optional},
		{"torus.mesh-below", &torus.MeshBelow, optional},
		{"fat-tree.down", &fatTree.Down, d.FatTree != nil},
		{"fat-tree.up", &fatTree.Up, optional},
		{"dragonfly.groups", &dragonfly.Groups, d.Dragonfly != nil},
		{"dragonfly.routers", &dragonfly.Routers, d.Dragonfly != nil},
		{"dragonfly.nodes", &dragonfly.Nodes, d.Dragonfly != nil},
		{"dragonfly.global-links", &dragonfly.GlobalLinks, d.Dragonfly != nil},
		{"dragonfly.global-latency", &dragonfly.Global.Latency, d.Dragonfly != nil},
		{"dragonfly.global-bandwidth", &dragonfly.Global.Bandwidth, d.Dragonfly != nil},
		{"sites.nodes", &sites.Nodes, d.Sites != nil},
		{"sites.latency", &sites.Link.Latency, d.Sites != nil},
		{"sites.bandwidth", &sites.Link.Bandwidth, d.Sites != nil},
		{"sites.burst", &sites.Link.Burst, optional},
		{"sites.burst-bandwidth", &sites.Link.BurstBandwidth, optional},
	}
}

func fill(d *machine.Description, tree map[string]any) error {
	if version, ok := tree["version"].(int64); ok { // a later version may have other keys
		if err := machine.CheckVersion(clamp(version)); err != nil {
			return err
		}
	}
	keys, values := keysOf(d), map[string]any{}
	if err := collect(values, "", tree, keys); err != nil {
		return err
	}
	for _, k := range keys {
		value, given := values[k.name]
		if !given && k.required {
			return &machine.KeyError{Key: k.name, Cause: "is missing"}
		}
		if given && !convert(k.into, value) {
			return &machine.KeyError{Key: k.name, Cause: fmt.Sprintf("is %s, but must be %s", show(value), formOf(k.into))}
		}
	}
	return d.Check()
}

// collect gathers a table's values by dotted name, and refuses unknown keys.
func collect(values map[string]any, prefix string, table map[string]any, keys []key) error {
	known := namesUnder(prefix, keys)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		full := prefix + name
		inner, isTable := table[name].(map[string]any)
		switch {
		case !slices.Contains(known, name):
			return &machine.KeyError{Key: prefix + printable(name), Cause: "is unknown; the choices there are " + strings.Join(known, ", ")}
		case len(namesUnder(full+".", keys)) == 0:
			values[full] = table[name]
		case !isTable:
			return &machine.KeyError{Key: full, Cause: "must be a table, as in [" + full + "]"}
		default:
			if err := collect(values, full+".", inner, keys); err != nil {
				return err
			}
		}
	}
	return nil
}

func namesUnder(prefix string, keys []key) (names []string) {
	for _, k := range keys {
		if rest, ok := strings.CutPrefix(k.name, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// lineOf returns the line of a dotted key, or else of the table that should hold it, or 0.
func lineOf(text []byte, name string) (line int) {
	var parser unstable.Parser
	table := ""
	for parser.Reset(text); parser.NextExpression(); {
		expression, full, at := parser.Expression(), table, 0
		if expression.Kind != unstable.KeyValue {
			full = ""
		}
		for parts := expression.Key(); parts.Next(); {
			full, at = full+printable(string(parts.Node().Data))+".", parser.Shape(parts.Node().Raw).Start.Line
		}
		if expression.Kind != unstable.KeyValue {
			table = full
		}
		if strings.HasPrefix(full, name+".") {
			return at
		}
		if strings.HasPrefix(name, full) {
			line = at
		}
	}
	return line
}
