package resource

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// useHugePages asks for them under the heap's next bytes. Ranks run in turn, each on memory of its own,
// so with small pages nearly every access misses the TLB. The advice stays with the addresses,
// which the runtime uses again, and takes no memory until it does. The collector must be off.
func useHugePages(bytes int) {
	const piece = 64 << 20
	for ; bytes > 0; bytes -= piece {
		_ = unix.Madvise(make([]byte, min(bytes, piece)), unix.MADV_HUGEPAGE) // small pages work too
	}
	debug.FreeOSMemory()
}
