package coll

import "slices"

// A planCache keeps plans for later calls, the newest first. Slots may be empty.
type planCache [8]*plan

// slotFor returns the slot of a plan for the same call. Failing that it frees the
// first slot, for a plan that is not built, an empty place or the oldest plan.
func (cache *planCache) slotFor(c *Call) **plan {
	victim := len(cache) - 1
	for i, p := range slices.Backward(cache[:]) {
		switch {
		case p == nil && (cache[victim] == nil || cache[victim].built), p != nil && !p.built:
			victim = i
		case p != nil && p.serves(c):
			return &cache[i]
		}
	}
	p := cache[victim]
	copy(cache[1:], cache[:victim])
	cache[0] = p
	return &cache[0]
}

// takeSpare returns a plan that no call is using.
func (m *Member) takeSpare(c *Call) *plan {
	if m.crowd != nil {
		return m.crowd.borrow(m)
	}
	m.mu.Lock()
	slot := m.spare.slotFor(c)
	p := *slot
	*slot = nil
	m.mu.Unlock()
	if p == nil {
		return newPlan(m)
	}
	return p
}

// borrow returns a call's plan, which is the caller's until shelve.
func (m *Member) borrow(turn uint64, c *Call) (*plan, error) {
	p := m.takeSpare(c)
	p.tag = tagOf(turn, c.Kind)
	err := p.adopt(c)
	if err != nil {
		m.refused(turn, err)
	} else if m.checker != nil {
		p.declare(turn)
	}
	return p, err
}

func (m *Member) shelve(p *plan) {
	p.rest()
	if m.crowd != nil {
		m.crowd.plans.Put(p)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.spare {
		if m.spare[i] == nil {
			m.spare[i] = p
			return
		}
	}
}
