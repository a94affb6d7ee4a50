package cpus

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// Process is one process of a host, to be given its processors.
type Process struct {
	Rank    int
	Binding *control.Binding
	Pinning Pinning
}

func (p Process) isLike(q Process) bool {
	return (p.Binding == q.Binding || reflect.DeepEqual(p.Binding, q.Binding)) &&
		(p.Binding.Chosen() || p.Pinning.On == q.Pinning.On && slices.Equal(p.Pinning.Among, q.Pinning.Among))
}

// Assign returns the processors of each of a host's processes, or an empty set
// for one that is not bound. Processes that are bound alike are dealt together,
// and keep off the processors of earlier ones if there is room.
func (t Topology) Assign(processes []Process) ([]Set, error) {
	var kinds [][]int
	for i, p := range processes {
		at := slices.IndexFunc(kinds, func(kind []int) bool { return p.isLike(processes[kind[0]]) })
		if at < 0 {
			at, kinds = len(kinds), append(kinds, nil)
		}
		kinds[at] = append(kinds[at], i)
	}
	assigned := make([]Set, len(processes))
	var taken Set
	for _, kind := range kinds {
		var ranks []int
		for _, i := range kind {
			ranks = append(ranks, processes[i].Rank)
		}
		first := processes[kind[0]]
		places, err := t.bind(first, ranks, taken, len(processes))
		if err != nil {
			return nil, err
		}
		taken = Union(taken, Union(places...))
		for n, i := range kind {
			if assigned[i] = first.Binding.CPUs; places != nil {
				assigned[i] = places[n]
			}
		}
	}
	return assigned, nil
}

// bind returns a place for each of some like processes, or nil to leave them free.
func (t Topology) bind(p Process, ranks []int, taken Set, onHost int) ([]Set, error) {
	b := p.Binding
	for _, cpu := range b.CPUs {
		if !t.Allowed.has(cpu) {
			return nil, fmt.Errorf("--cpu-set names processor %d, but the job may use only %s", cpu, t.Allowed)
		}
	}
	if len(b.CPUs) > 0 {
		t = t.within(b.CPUs)
	}
	switch {
	case len(b.Lists) == 1 && slices.Contains(Levels, b.To): // the list only bounds the level
		places, err := t.listed(b, ranks[:1])
		if err != nil {
			return nil, err
		}
		return t.within(places[0]).byLevel(b, len(ranks), taken)
	case len(b.Lists)+len(b.ByRank) > 0:
		return t.listed(b, ranks)
	case b.To == "none":
		return nil, nil
	case DeviceName.MatchString(b.To):
		all, err := t.nearDevices(b.To, b.Width)
		return inTurn(all, len(ranks)), err
	case b.To != "" && (!b.IfRoom || canBind && onHost <= len(t.Allowed)):
		return t.byLevel(b, len(ranks), taken)
	case p.Pinning.On && canBind && onHost > 1:
		for _, keep := range []func(int) bool{p.Pinning.Among.has, func(cpu int) bool { return !taken.has(cpu) }} {
			if fewer := t.Allowed.filter(keep); len(fewer) > 0 {
				t = t.within(fewer)
			}
		}
		return t.shares(len(ranks)), nil
	}
	return nil, nil
}

func (t Topology) listed(b *control.Binding, ranks []int) ([]Set, error) {
	resolve := func(list string) (Set, error) {
		set, err := ParseSet(list)
		if i := slices.IndexFunc(set, func(cpu int) bool { return !t.Allowed.has(cpu) }); i >= 0 {
			return nil, fmt.Errorf("the job may use only processors %s", t.Allowed)
		}
		return set, err
	}
	if b.Logical != "" {
		resolve = t.numbering(b.Logical).resolve
	}
	places := make([]Set, len(ranks))
	for i, rank := range ranks {
		list := b.ByRank[rank]
		if len(b.Lists) > 0 {
			list = b.Lists[i%len(b.Lists)]
		}
		if list == "" {
			continue
		}
		var err error
		if places[i], err = resolve(list); err != nil {
			return nil, fmt.Errorf("cannot bind rank %d to %s: %w", rank, list, err)
		}
	}
	return places, nil
}

func (t Topology) byLevel(b *control.Binding, count int, taken Set) ([]Set, error) {
	all, err := t.Places(b.To, b.Width, b.Spread, b.Stride)
	if err != nil {
		return nil, err
	}
	if rest := t.Allowed.filter(func(cpu int) bool { return !taken.has(cpu) }); len(rest) < len(t.Allowed) {
		if free, _ := t.within(rest).Places(b.To, b.Width, b.Spread, b.Stride); len(free) >= count {
			all = free
		}
	}
	return t.reorder(inTurn(all, count), b), nil
}

func inTurn(all []Set, count int) (places []Set) {
	for i := 0; i < count && len(all) > 0; i++ {
		places = append(places, all[i%len(all)])
	}
	return places
}

// reorder puts places unit by unit for the order "fill", or the units of a level in turns.
func (t Topology) reorder(places []Set, b *control.Binding) []Set {
	level := b.Order
	if level == "fill" {
		level = cmp.Or(b.Spread, b.To)
	}
	if level == "" {
		return places
	}
	units := t.Units(level)
	perUnit := make([][]Set, len(units))
	for _, place := range places {
		i := slices.IndexFunc(units, func(unit Set) bool { return unit.has(place[0]) })
		perUnit[i] = append(perUnit[i], place)
	}
	if b.Order == "fill" {
		return slices.Concat(perUnit...)
	}
	return interleave(perUnit)
}
