package agent

import "github.com/navette-mpi/navette/internal/boot/control"

// entry is a value that the agent has, or has asked its parent for.
type entry struct {
	value   *control.Put
	waiting []func(control.Put)
}

// get calls answer, now or later, with the value of key.
func (a *Agent) get(key control.Key, answer func(control.Put)) {
	switch e := a.store[key]; {
	case e == nil:
		e = &entry{waiting: []func(control.Put){answer}}
		if a.store[key] = e; key.Kind == control.Card {
			a.requestCard(key, e)
		} else {
			a.up(control.Get{Key: key})
		}
	case e.value == nil:
		e.waiting = append(e.waiting, answer)
	default:
		answer(*e.value)
	}
}

func (a *Agent) put(value control.Put) {
	before := a.store[value.Key]
	a.store[value.Key] = &entry{value: &value}
	if before != nil {
		for _, answer := range before.waiting {
			answer(value)
		}
	}
}
