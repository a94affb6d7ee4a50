// Package release has a store that publishes earlier writes, but that later
// loads may pass. Go's atomic store forbids that too, and on amd64 then stalls
// until the cache line is owned, which is most of the cost of a small send.
package release
