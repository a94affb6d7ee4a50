package coll

import (
	"maps"

	"github.com/navette-mpi/navette/internal/coll/area"
)

// SharedConstants returns the numbers that capi/fast/collective.c needs, by their names there.
func SharedConstants() map[string]int {
	constants := map[string]int{
		"SEQUENCE_HELD": held, "SEQUENCE_STEP": sequenceStep,
		"KIND_BARRIER": int(Barrier), "KIND_BCAST": int(Bcast), "KIND_REDUCE": int(Reduce), "KIND_ALLREDUCE": int(Allreduce),
		"KIND_ALLGATHER": int(Allgather), "KIND_ALLTOALL": int(Alltoall),
	}
	maps.Copy(constants, area.SharedConstants())
	return constants
}
