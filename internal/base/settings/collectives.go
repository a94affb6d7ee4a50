package settings

// Settings of collective operations. All the ranks of a job must have the same.
var (
	BarrierAlgorithm       = defineAlgorithm("barrier", "Barrier", "binomial", "bruck", "wide")
	BcastAlgorithm         = defineAlgorithm("bcast", "Bcast", "binomial", "hub", "pipeline", "ring", "wide")
	ReduceAlgorithm        = defineAlgorithm("reduce", "Reduce", "binomial", "ring", "wide")
	AllreduceAlgorithm     = defineAlgorithm("allreduce", "Allreduce", "binomial", "doubling", "halving", "pairwise", "ring", "wide")
	GatherAlgorithm        = defineAlgorithm("gather", "Gather", "binomial", "direct", "wide")
	ScatterAlgorithm       = defineAlgorithm("scatter", "Scatter", "binomial", "direct", "wide")
	AllgatherAlgorithm     = defineAlgorithm("allgather", "Allgather and Allgatherv", "binomial", "bruck", "ring", "wide")
	AlltoallAlgorithm      = defineAlgorithm("alltoall", "Alltoall", "bruck", "direct", "pairwise")
	AlltoallvAlgorithm     = defineAlgorithm("alltoallv", "Alltoallv and Alltoallw", "direct", "pairwise")
	ReduceScatterAlgorithm = defineAlgorithm("reduce-scatter", "ReduceScatter", "pairwise", "rooted")
	ScanAlgorithm          = defineAlgorithm("scan", "Scan and Exscan", "doubling", "pipeline")

	CollectiveLevels = defineBool("collective-levels", "true",
		"Run collectives level by level: in each process, each host, each site, and across sites.")
	SharedCollectives = defineBool("shared-collectives", "true",
		"Run the blocking collectives of a host directly in shared memory, unless an algorithm is forced or the transport is not shared memory.")
)

func defineAlgorithm(name, operations string, algorithms ...string) Setting[string] {
	return defineChoice(name+"-algorithm", "Algorithm of "+operations+"; auto chooses by size and placement.",
		append([]string{"auto"}, algorithms...)...)
}
