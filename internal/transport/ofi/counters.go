package ofi

import "github.com/navette-mpi/navette/internal/transport"

type counts struct {
	frames                         [classes]uint64
	gets, puts                     uint64
	windowGets, windowPuts         uint64
	packets, staged, polls         uint64
	replays, duplicates, strangers uint64
}

// Counters implements transport.Counting.
func (t *Transport) Counters() (counters []transport.Counter) {
	add := func(name string, value uint64, meaning string) {
		counters = append(counters, transport.Counter{Name: "ofi_" + name, Meaning: meaning, Value: value})
	}
	c, cache := t.counts, t.registry.Stats
	add("mailbox_sends", c.frames[mailboxClass], "Frames sent to a peer's mailbox.")
	add("pool_sends", c.frames[poolClass], "Frames sent through the pool of registered buffers.")
	add("get_sends", c.gets, "Messages offered for the receiver to read by RDMA.")
	add("put_sends", c.puts, "Messages sent by pipelined RDMA writes.")
	add("window_gets", c.windowGets, "RDMA reads of a window.")
	add("window_puts", c.windowPuts, "RDMA writes to a window.")
	add("packets", c.packets, "Packets sent, with one frame, several or none.")
	add("polls", c.polls, "Looks at the provider's completion queue.")
	add("staged_chunks", c.staged, "Pieces of RDMA that went through a buffer, not the program's memory.")
	add("replays", c.replays, "Operations that failed and were posted again.")
	add("duplicates", c.duplicates, "Packets dropped because they had arrived before.")
	add("strangers", c.strangers, "Packets dropped because no member of the job sent them.")
	add("peers", uint64(len(t.links)), "Peers that were set up.")
	add("buffer_bytes", uint64(t.bufferBytes()), "Bytes of registered buffers.")
	add("registrations", cache.Registrations, "Registrations of memory with the provider.")
	add("cache_hits", cache.Hits, "Uses of a registration from the cache.")
	add("cache_misses", cache.Misses, "Uses of memory that the registration cache did not hold.")
	add("cache_evictions", cache.Evictions, "Registrations released to make room.")
	add("cache_invalidations", cache.Invalidations, "Registrations released because their memory lost its pages.")
	return counters
}
