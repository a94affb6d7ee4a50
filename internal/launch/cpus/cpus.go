// Package cpus describes a host's processors and shares them among processes.
package cpus

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Levels are the kinds of unit that processors form, finest first.
var Levels = []string{"hwthread", "core", "l1cache", "l2cache", "l3cache", "numa", "package", "machine"}

// Set is a sorted list of processor numbers.
type Set []int

const maxProcessor = 1<<16 - 1

// ParseSet reads a list such as "0-3,8".
func ParseSet(text string) (Set, error) {
	var member [maxProcessor + 1]bool
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseUint(from, 10, 16)
		last, err2 := strconv.ParseUint(to, 10, 16)
		if err1 != nil || err2 != nil || first > last {
			return nil, fmt.Errorf("%q is not a list of processors such as 0-3,8", text)
		}
		for cpu := first; cpu <= last; cpu++ {
			member[cpu] = true
		}
	}
	var set Set
	for cpu, in := range member {
		if in {
			set = append(set, cpu)
		}
	}
	return set, nil
}

func (s Set) String() string {
	var items []string
	for first, last := 0, 0; first < len(s); first = last + 1 {
		for last = first; last+1 < len(s) && s[last+1] == s[last]+1; {
			last++
		}
		item := strconv.Itoa(s[first])
		if last > first {
			item += "-" + strconv.Itoa(s[last])
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

// Topology is the processors that a job may use on a host.
type Topology struct {
	Allowed Set
	Sysfs   fs.FS // laid out like /sys/devices/system/cpu
	Devices fs.FS // laid out like /sys
}

// Units groups the processors by a level. One that the system does not
// describe is taken to span the host; an unknown core is one processor.
func (t Topology) Units(level string) []Set {
	var units []Set
	index := map[string]int{}
	for _, cpu := range t.Allowed {
		name := t.unitOf(cpu, level)
		if _, seen := index[name]; !seen {
			index[name] = len(units)
			units = append(units, nil)
		}
		units[index[name]] = append(units[index[name]], cpu)
	}
	return units
}

func (t Topology) unitOf(cpu int, level string) string {
	dir := "cpu" + strconv.Itoa(cpu)
	read := func(name string) string {
		text, _ := fs.ReadFile(t.Sysfs, name)
		return strings.TrimSpace(string(text))
	}
	switch level {
	case "core":
		if siblings := read(dir + "/topology/thread_siblings_list"); siblings != "" {
			return siblings
		}
	case "machine":
		return ""
	case "package":
		return read(dir + "/topology/physical_package_id")
	case "numa":
		nodes, _ := fs.Glob(t.Sysfs, dir+"/node*")
		return strings.TrimPrefix(strings.Join(nodes, ""), dir)
	case "l1cache", "l2cache", "l3cache":
		caches, _ := fs.Glob(t.Sysfs, dir+"/cache/index*")
		for _, cache := range caches {
			if read(cache+"/level") == level[1:2] {
				return read(cache + "/shared_cpu_list")
			}
		}
		return ""
	}
	return dir
}

// Places returns the sets that a host's processes are bound to in turn: width
// units of the level to each, dealt over the units of spread if that is not
// empty. Where stride is above one, so many units of spread count as one.
func (t Topology) Places(to string, width int, spread string, stride int) ([]Set, error) {
	groups := []Set{t.Allowed}
	if spread != "" {
		groups = nil
		for units := range slices.Chunk(t.Units(spread), max(stride, 1)) {
			groups = append(groups, Union(units...))
		}
		if slices.Index(Levels, spread) < slices.Index(Levels, to) {
			return t.widen(groups, to), nil
		}
	}
	var perUnit [][]Set
	for _, group := range groups {
		var inUnit []Set
		for units := range slices.Chunk(t.within(group).Units(to), width) {
			if len(units) == width {
				inUnit = append(inUnit, Union(units...))
			}
		}
		perUnit = append(perUnit, inUnit)
	}
	places := interleave(perUnit)
	if len(places) == 0 {
		return nil, fmt.Errorf("processors %s do not hold %d of %s for one process", t.Allowed, width, to)
	}
	return places, nil
}

// widen replaces each unit by the one of a coarser level that holds it.
func (t Topology) widen(units []Set, level string) []Set {
	wide := t.Units(level)
	for i, unit := range units {
		units[i] = wide[slices.IndexFunc(wide, func(w Set) bool { return slices.Contains(w, unit[0]) })]
	}
	return units
}

func interleave(perUnit [][]Set) []Set {
	var all []Set
	for turn := 0; ; turn++ {
		before := len(all)
		for _, inUnit := range perUnit {
			if turn < len(inUnit) {
				all = append(all, inUnit[turn])
			}
		}
		if len(all) == before {
			return all
		}
	}
}
