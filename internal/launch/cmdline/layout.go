package cmdline

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

// layout is how one program is mapped and bound.
type layout struct {
	mapping.Policy
	binding control.Binding

	perUnit      int // processes on each unit of perLevel, or else on each host
	perLevel     string
	width        int    // PE=N
	hwthreads    bool   // count hardware threads, not cores
	noLocal      bool   // spare the launcher's host
	source       string // "rankfile" or "seq" if a file places each rank
	file         string
	processors   string // of --cpu-list or pe-list, as written
	ordered      bool   // each process takes the next of those
	ranksChosen  bool
	orderOfHosts string
}

// A choice is one flag's part of a layout. A program that makes no choice of
// some kind takes those of the first program that does.
type choice struct {
	kind  string
	apply func(*layout) error
}

// choosing returns the setter of a flag that makes a choice.
func choosing(kind string, apply func(l *layout, value string) error) single {
	return func(p *parser, value string) error {
		c := choice{kind, func(l *layout) error { return apply(l, value) }}
		p.group.choices = append(slices.Clip(p.group.choices), c)
		return c.apply(new(layout))
	}
}

// switching is choosing for a flag that stands alone.
func switching(kind string, apply func(l *layout, on bool)) toggle {
	return func(p *parser, on bool) {
		_ = choosing(kind, func(l *layout, _ string) error { apply(l, on); return nil })(p, "")
	}
}

// as returns the setter of a flag that is short for another, with its value in place of any *.
func as(name, pattern string) single {
	return func(p *parser, value string) error {
		return findFlag(name).apply(p, []string{strings.Replace(pattern, "*", value, 1)})
	}
}

// short is as for a flag that stands alone.
func short(name, value string) toggle {
	return when(func(p *parser) { _ = as(name, value)(p, "") })
}

func mappingFlags() []flag {
	return []flag{
		{"map-by mapby", "HOW", "slot, node, seq, a level, ppr:N:node, ppr:N:LEVEL, pe-list=CORES or rankfile:file=FILE; then :PE=N, :ordered or :oversubscribe.",
			choosing("map", (*layout).mapBy)},
		{"rank-by rankby", "HOW", "Number ranks host by host (slot, fill), or in turns over the hosts (node) or the units of a level.", choosing("rank", (*layout).rankBy)},
		{"bind-to binding bindto", "LEVEL[:N]", "none, hwthread, core, l1cache, l2cache, l3cache, numa, package, machine, rr, gpu, ib, eth, cpu-list:ordered, or user:0+2,1+3.",
			choosing("bind", (*layout).bindTo)},
		{"rankfile rf", "FILE", "Host and cores of each rank, as in: rank 0=n1 slot=0-3.", choosing("map", func(l *layout, path string) error {
			l.source, l.file = "rankfile", path
			return nil
		})},
		{"rankmap", "MAP", "Hosts of the ranks as (vector,(first host,hosts,ranks each),...), or as a list of their numbers.", choosing("map", (*layout).readRankMap)},
		{"cpu-set cpu-list", "LIST", "Use only these processors of each host, as in 0-3,8.", choosing("cpus", func(l *layout, list string) (err error) {
			l.processors = list
			l.binding.CPUs, err = cpus.ParseSet(list)
			return err
		})},
		{"cpus-per-proc cpus-per-rank", "N", "As --map-by :PE=N.", choosing("width", func(l *layout, text string) (err error) {
			l.width, err = parseCount(text)
			return err
		})},
		{"gpus-per-proc g", "N", "Show each process N of its host's GPUs; auto shows all.", choosing("gpus", (*layout).gpusPerProcess)},
		{"use-hwthread-cpus", "", "Make PE=N and lists of cores count hardware threads.", switching("threads", func(l *layout, on bool) { l.hwthreads = on })},
		{"order-nodes", "HOW", "Sort the hosts by their slots: ascending or descending.", choosing("hosts", func(l *layout, order string) error {
			l.orderOfHosts = order
			return oneOf(order, "ascending", "descending")
		})},
		{"report-bindings", "", "Say which processors each process may use.", switching("report", func(l *layout, on bool) { l.binding.Report = on })},
		{"bynode rr", "", "As --map-by node.", short("map-by", "node")},
		{"byslot", "", "As --map-by slot.", short("map-by", "slot")},
		{"bycore", "", "As --map-by core.", short("map-by", "core")},
		{"bysocket", "", "As --map-by package.", short("map-by", "package")},
		{"npersocket", "N", "As --map-by ppr:N:package.", as("map-by", "ppr:*:package")},
		{"ppr", "N:LEVEL", "As --map-by ppr:N:LEVEL.", as("map-by", "ppr:*")},
		{"bind-to-core", "", "As --bind-to core.", short("bind-to", "core")},
		{"bind-to-socket", "", "As --bind-to package.", short("bind-to", "package")},
		{"bind-to-none", "", "As --bind-to none.", short("bind-to", "none")},
		{"membind", "POLICY", "bind:NODES or interleave:NODES takes memory from these NUMA nodes. Default: where it is first touched.", choosing("memory", (*layout).bindMemory)},
	}
}

// layoutOf applies the choices that hold for a program, after those of the environment.
func (p *parser) layoutOf(g *group) (layout, error) {
	choices, made := slices.Clone(p.defaults.choices), map[string]*group{}
	for _, giver := range append([]*group{g}, p.groups...) {
		for _, c := range giver.choices {
			if made[c.kind] = cmp.Or(made[c.kind], giver); made[c.kind] == giver && giver != g {
				choices = append(choices, c)
			}
		}
	}
	var l layout
	for _, c := range append(choices, g.choices...) {
		_ = c.apply(&l) // which was tried when the flag was read
	}
	return l, l.settle()
}

// settle works out the binding that the choices imply.
func (l *layout) settle() error {
	b, unit := &l.binding, "core"
	if l.hwthreads || b.Spread == "hwthread" {
		unit = "hwthread"
	}
	if b.Logical != "" || l.source == "rankfile" {
		b.Logical = unit
	}
	if l.ordered {
		if l.processors == "" {
			return errors.New("ordered needs processors, from --cpu-list or --map-by pe-list=")
		}
		b.Lists, b.To = nil, ""
		for item := range strings.SplitSeq(l.processors, ",") {
			set, _ := cpus.ParseSet(item)
			for _, cpu := range set {
				b.Lists = append(b.Lists, strconv.Itoa(cpu))
			}
		}
	}
	switch {
	case b.To == "none":
		b.Spread, b.Stride, b.Order = "", 0, ""
		return nil
	case b.To == "" && l.width > 0:
		b.To = unit
	case b.To == "" && b.Spread != "":
		b.To, b.Width, b.IfRoom = b.Spread, max(b.Stride, 1), true
	}
	if l.perLevel != "" && !l.ranksChosen {
		b.Order = "fill"
	}
	b.Width = cmp.Or(l.width, b.Width)
	if b.Spread == b.To && b.Stride <= b.Width || l.width > 0 && slices.Index(cpus.Levels, b.Spread) <= slices.Index(cpus.Levels, "core") {
		b.Spread, b.Stride = "", 0
	}
	return nil
}
