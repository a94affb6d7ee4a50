# Open MPI's own names: see capi/abi/fortran/jumps.awk.

# Open MPI 4 has the persistent collectives as extensions.
function procedure(name) {
	if (name == "mpi_neighbor_alltoallv_init_f08") label("pmpi_ineighbor_alltoallv_init_f08_") # so misspelled in Open MPI 5
	if (name ~ /(barrier|bcast|gather|scatter|alltoall|reduce|scan).*_init(_f08)?$/ && sub(/^mpi/, "mpix", name)) external(name)
}

# Open MPI 4 has them in the first module, and 5 in the second.
function comparison(type, equal, name) {
	name = "ompi_" type "_op_" (equal ? "eq" : "ne")
	in_module("mpi_f08_types", name)
	in_module("mpi_types", name)
}
