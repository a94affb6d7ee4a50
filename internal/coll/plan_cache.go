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
		case p != nil && p.matches(c):
			return &cache[i]
		}
	}
	p := cache[victim]
	copy(cache[1:], cache[:victim])
	cache[0] = p
	return &cache[0]
}

// takeIdle returns a plan that no call is using.
func (m *Member) takeIdle(c *Call) *plan {
	if m.pool != nil {
		return m.pool.borrow(m)
	}
	m.mu.Lock()
	slot := m.idle.slotFor(c)
	p := *slot
	*slot = nil
	m.mu.Unlock()
	if p == nil {
		return newPlan(m)
	}
	return p
}

// borrow returns a call's plan, which is the caller's until release.
func (m *Member) borrow(sequence uint64, c *Call) (*plan, error) {
	p := m.takeIdle(c)
	p.tag = tagOf(sequence, c.Kind)
	err := p.prepare(c)
	if err != nil {
		m.refused(sequence, err)
	} else if m.checker != nil {
		p.declare(sequence)
	}
	return p, err
}

func (m *Member) release(p *plan) {
	p.trim()
	if m.pool != nil {
		m.pool.plans.Put(p)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.idle {
		if m.idle[i] == nil {
			m.idle[i] = p
			return
		}
	}
}
