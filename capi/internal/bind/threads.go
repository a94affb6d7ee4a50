package bind

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
)

// A query communicates with nobody and touches no request. So any thread may make
// one at any time, whatever the thread level, and so may a signal handler.
var queries [len(entries)]bool

// queryNames are how their names begin, after "MPI_". Two calls that other threads
// make by their nature count as well: Abort and Grequest_complete.
var queryNames = strings.Fields(`Abort Grequest_complete Abi_ Alloc_mem Free_mem Dims_create Error_ Get_count Get_elements
	Get_hw_ Group_ Info_ Op_ Pack Unpack Reduce_local Status_ Test_cancelled Topo_test Type_
	T_category_ T_cvar_ T_enum_ T_event_ T_finalize T_pvar_ T_source_
	Cart_coords Cart_get Cart_rank Cart_shift Cartdim_get Dist_graph_neighbors Graph_get Graph_neighbors Graphdims_get
	Comm_compare Comm_get_ Comm_group Comm_rank Comm_remote_ Comm_size Comm_test_inter`)

func publishQueries() {
	for number := range entries {
		name := strings.TrimPrefix(entries[number].name, "MPI_")
		if slices.ContainsFunc(queryNames, func(start string) bool { return strings.HasPrefix(name, start) }) {
			queries[number] = true
			host.PublishQuery(number)
		}
	}
}

// endsRuns is false for whatever another thread may call while the first notes receives.
func endsRuns(number int) bool {
	if number >= 0 {
		return !queries[number]
	}
	return !slices.Contains([]int{callFromInt, callShape, callPcontrol, callNewThread, callOverlap, callAtExit}, number)
}

// failOverlap ends the job, since the first of two calls may have been damaged already.
func failOverlap(f *Frame) {
	other := source.Call{Name: callName(f.int(2)), PC: source.PC(f[3])}
	fail(callName(f.int(0)), fault.New(fault.Other,
		"another thread is in %s at %s; threads may call at the same time only after MPI_Init_thread with MPI_THREAD_MULTIPLE",
		other.Name, source.Locate(other.PC)))
}
