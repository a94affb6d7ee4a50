package reliable

import "slices"

// OfferSuspension makes output that allows the peer to suspend the present rails.
func (c *Channel) OfferSuspension() {
	for _, rail := range c.rails {
		rail.offers, rail.owesAck = true, rail.owesAck || !rail.offers
	}
}

// PeerOffersSuspension reports whether that has come on every rail.
func (c *Channel) PeerOffersSuspension() bool {
	return !slices.ContainsFunc(c.rails, func(rail *Rail) bool { return !rail.offered })
}

// Idle reports whether all that was sent is acknowledged, and nothing is half read or half written.
func (c *Channel) Idle() bool {
	return c.kept.Empty() && c.uncut.Empty() && len(c.bodies) == 0 &&
		!slices.ContainsFunc(c.rails, func(rail *Rail) bool { return rail.buffer != nil || rail.piece != nil || !rail.writing.Empty() })
}

// Suspend makes the next output of an idle channel's rail tell the peer that it closes.
func (l *Rail) Suspend() { l.notify(kindSuspend) }

// Shrink frees all that an idle channel without rails has, but its counts.
func (c *Channel) Shrink() {
	c.rails = nil
	c.outbox = outbox{numbered: c.numbered, acknowledged: c.acknowledged, asked: c.asked, announced: c.announced}
	if c.bodies, c.partial = nil, nil; len(c.early) == 0 {
		c.early = nil
	}
}
