package bind

import (
	"slices"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/info"
)

const memoryKindsKey = control.MemoryKindsKey

// memoryKinds returns the kinds of memory that work. Those asked for are named as they were asked for.
// CUDA's are left out unless they are asked for or its driver is loaded, since finding out means loading it.
func memoryKinds(asked string) string {
	kinds := []string{"mpi", "system"}
	for kind := range strings.SplitSeq(asked, ",") {
		kind = strings.TrimSpace(kind)
		ofMPI := slices.Contains([]string{"mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared"}, kind)
		ofCUDA := slices.Contains([]string{"cuda", "cuda:device", "cuda:managed", "cuda:host"}, kind)
		if (ofMPI || ofCUDA && gpu.Usable()) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if !slices.Contains(kinds, "cuda") && gpu.Loaded() && !strings.Contains(asked, "cuda") {
		kinds = append(kinds, "cuda")
	}
	return strings.Join(kinds, ",")
}

// worldMemoryKinds do not change once the program has seen them.
var worldMemoryKinds = sync.OnceValue(func() string { return memoryKinds(launchKey(memoryKindsKey)) })

// memoryKinds are those of the world for a nil session.
func (s *Session) memoryKinds() string {
	if s == nil {
		return worldMemoryKinds()
	}
	return s.kinds
}

// withMemoryKinds adds those of an object of the session to its hints, and returns them.
func (s *Session) withMemoryKinds(hints *info.Info) *info.Info {
	_ = hints.Set(memoryKindsKey, s.memoryKinds()) // it is short
	return hints
}
