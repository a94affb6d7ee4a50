package transport

// An Exposer is a Transport whose peers can read and write this process's
// memory without frames. Its links are RemoteLinks.
type Exposer interface {
	// Expose opens memory, which is not empty and is on no goroutine's stack, to
	// all peers until Withdraw. After an error the caller can still use frames.
	Expose(memory []byte) (Exposure, error)
}

// An Exposure is memory that peers can reach.
type Exposure interface {
	// Key returns what a peer must pass to Put and Get.
	Key() []byte

	// Withdraw ends the exposure. It is called once, when no peer uses the key any more.
	Withdraw()
}

// A RemoteLink is a Link that reaches the memory that its peer has exposed.
//
// An access is ordered neither with other accesses nor with frames, and is not
// atomic. It may need the peer's transport to be polled or armed, but calls no
// receiver there. One that does not lie inside the exposure touches nothing and
// completes with an error.
//
// The key is the caller's again on return. The local memory is not empty, is on
// no goroutine's stack, and belongs to the link until done is called.
type RemoteLink interface {
	Link

	// Put writes src at offset. It is complete when the peer can see all of it.
	Put(key []byte, offset int64, src []byte, done Completion)

	// Get fills dst from offset.
	Get(key []byte, offset int64, dst []byte, done Completion)
}

// A Completion hears of the end of an access.
type Completion interface {
	// Completed is called once for each access, from Poll or Close. If the peer is lost, err is the cause.
	Completed(err error)
}
