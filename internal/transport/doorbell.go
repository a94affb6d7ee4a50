package transport

// A Doorbell is a Transport whose peers can see what its host is doing, and ring
// only when that helps. A ring ends in Host.Wake, and the host then polls. The host is
//
//	polling,   after Disarm:                only a Nudge that insists rings;
//	away,      after Start or Leave(false): any Nudge rings;
//	expectant, after Leave(true):           so does urgent work, at once;
//	asleep,    after Arm:                   so does any frame.
//
// Once rung, it is not rung again before its next call of one of these. It may
// call Poll and Send in any state, and they do not change it.
//
// Urgent work is a frame that its link was urged about, a stream that needs the
// host at either end, a full ring to it, and room for what it has held back.
type Doorbell interface {
	Transport

	// PollFirst is Poll for a caller that waits for one frame. It need not look
	// past the first of a link, which would delay the caller by a cache miss.
	PollFirst() (moved bool)

	// Leave says that the host stops polling. If it is expectant, the result is that of Arm.
	// Otherwise it is true, and like Disarm the call costs a plain store, however many the peers.
	Leave(expectant bool) bool

	// Nudge is for a host that waits. It rings the peers that have urgent work from this
	// one, and have done none of it since the last Nudge. To insist is to ring all who have
	// some, as the host will not ask again. The cost does not grow with the other peers.
	Nudge(insist bool)
}

// An UrgentLink is a Link of a Doorbell.
type UrgentLink interface {
	Link

	// Urge makes the frame last given to Send urgent, until the peer has read it.
	Urge()
}

// A DoorbellHost is the Host that a Doorbell is started with.
type DoorbellHost interface {
	Host

	// Unlocked runs a long copy from within Poll, and releases the lock meanwhile if
	// Poll's caller can bear that. Any method may then be called, Poll and Close too.
	Unlocked(copy func())
}
