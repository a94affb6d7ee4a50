package cmdline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

var levelSynonyms = map[string]string{
	"socket": "package", "hwt": "hwthread", "cache": "l3cache", "board": "machine",
	"l1": "l1cache", "l1dcache": "l1cache", "l1icache": "l1cache", "l1ucache": "l1cache",
	"l2": "l2cache", "l2dcache": "l2cache", "l2icache": "l2cache", "l2ucache": "l2cache",
	"l3": "l3cache", "l3dcache": "l3cache", "l3icache": "l3cache", "l3ucache": "l3cache",
}

func parseLevel(name string) (string, error) {
	if level, other := levelSynonyms[name]; other {
		return level, nil
	}
	if !slices.Contains(cpus.Levels, name) {
		return "", fmt.Errorf("%q is not one of the levels %s", name, strings.Join(cpus.Levels, ", "))
	}
	return name, nil
}

func (l *layout) mapBy(text string) (err error) {
	object, modifiers, _ := strings.Cut(text, ":")
	if object = strings.ToLower(object); object != "" {
		l.perUnit, l.perLevel, l.binding.Spread, l.source, l.ByNode = 0, "", "", "", false
	}
	if object == "ppr" {
		number, rest, _ := strings.Cut(modifiers, ":")
		if l.perUnit, err = parseCount(number); err != nil {
			return err
		}
		object, modifiers, _ = strings.Cut(rest, ":")
		object = strings.ToLower(object)
	}
	list, listed := strings.CutPrefix(object, "pe-list=")
	switch counted := l.perUnit > 0; {
	case object == "node":
		l.ByNode = !counted
	case text == "" || text[0] == ':' || !counted && object == "slot":
	case !counted && (object == "rankfile" || object == "seq"):
		l.source = object
	case !counted && listed:
		l.processors, l.binding.Lists, l.binding.Logical = list, []string{list}, "core"
		if _, err = cpus.ParseSet(list); err != nil {
			return err
		}
	case !counted && (object == "pci" || cpus.DeviceName.MatchString(object)): // Hydra has it match the binding
		return nil
	default:
		if l.binding.Spread, err = parseLevel(object); err != nil {
			return fmt.Errorf("%w, nor slot, node, seq, rankfile or pe-list=", err)
		}
		if counted {
			l.perLevel = l.binding.Spread
		}
	}
	for modifier := range strings.FieldsFuncSeq(modifiers, isSeparator) {
		if err := l.mapModifier(modifier); err != nil {
			return err
		}
	}
	return nil
}

func isSeparator(c rune) bool { return c == ':' || c == ',' }

func (l *layout) mapModifier(text string) (err error) {
	modifier := strings.ToLower(text)
	switch {
	case modifier == "oversubscribe" || modifier == "nooversubscribe":
		l.NoOversubscribe = modifier == "nooversubscribe"
	case modifier == "hwtcpus" || modifier == "corecpus":
		l.hwthreads = modifier == "hwtcpus"
	case modifier == "nolocal":
		l.noLocal = true
	case modifier == "span":
		l.ByNode = true
	case modifier == "ordered":
		l.ordered = true
	case modifier == "inherit" || modifier == "noinherit": // a spawned job never does
	case strings.HasPrefix(modifier, "file="):
		_, l.file, _ = strings.Cut(text, "=")
	case strings.HasPrefix(modifier, "pe=") || l.binding.Spread == "":
		l.width, err = parseCount(strings.TrimPrefix(modifier, "pe="))
	default:
		l.binding.Stride, err = parseCount(modifier)
	}
	if err != nil {
		return fmt.Errorf("%q is not PE=N, file=FILE, ordered, oversubscribe, nooversubscribe, hwtcpus, corecpus, nolocal or span", text)
	}
	return nil
}

func (l *layout) rankBy(text string) (err error) {
	object, modifier, _ := strings.Cut(strings.ToLower(text), ":")
	l.RankBy, l.binding.Order, l.ranksChosen = "slot", "", true
	switch object {
	case "node", "span":
		l.RankBy = "node"
	case "slot":
	case "fill", "core", "hwthread":
		l.binding.Order = "fill"
	default:
		if l.binding.Order, err = parseLevel(object); err != nil {
			return fmt.Errorf("%w, nor slot, fill or node", err)
		}
		switch modifier {
		case "span":
			l.RankBy = "node"
		case "fill":
			l.binding.Order = "fill"
		}
	}
	return nil
}

func (l *layout) bindTo(text string) (err error) {
	b := &l.binding
	level, modifiers, _ := strings.Cut(strings.ToLower(text), ":")
	b.To, b.Width = "", 1
	if level == "pci" {
		level, modifiers = strings.ToLower(text), ""
	}
	switch level {
	case cpus.DeviceName.FindString(level): // or nothing but qualifiers
		b.To = level
	case "none":
		b.To = level
	case "rr":
		b.To = "hwthread"
	case "cpu-list", "cpulist":
	case "user":
		b.Lists = nil
		for item := range strings.SplitSeq(modifiers, ",") {
			list := strings.ReplaceAll(item, "+", ",")
			if _, err := cpus.ParseSet(list); err != nil {
				return fmt.Errorf("%q is not a list such as user:0+2,1+3", text)
			}
			b.Lists = append(b.Lists, list)
		}
		return nil
	default:
		if b.To, err = parseLevel(level); err != nil {
			return fmt.Errorf("%w, nor none, rr, cpu-list, user:LIST or a device", err)
		}
	}
	for modifier := range strings.FieldsFuncSeq(modifiers, isSeparator) {
		switch modifier {
		case "overload", "overload-allowed", "no-overload", "if-supported":
		case "ordered":
			l.ordered = true
		case "report":
			b.Report = true
		default:
			if b.Width, err = parseCount(modifier); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *layout) bindMemory(text string) (err error) {
	policy, nodes, _ := strings.Cut(strings.ToLower(text), ":")
	if l.binding.Memory = ""; policy == "bind" || policy == "interleave" {
		l.binding.Memory = policy
		if l.binding.Nodes, err = cpus.ParseSet(nodes); err != nil {
			return fmt.Errorf("%s needs NUMA nodes, as in %[1]s:0,1", policy)
		}
	}
	return oneOf(policy, "none", "firsttouch", "nexttouch", "bind", "interleave")
}

func (l *layout) gpusPerProcess(text string) (err error) {
	l.binding.GPUs = allGPUs
	if text == "0" {
		l.binding.GPUs = control.NoGPUs
	} else if !strings.EqualFold(text, "auto") {
		l.binding.GPUs, err = parseCount(text)
	}
	return err
}

// allGPUs overrides what an allocation says, and is then replaced by 0.
const allGPUs = control.NoGPUs - 1
