# MPICH's own names: see capi/abi/fortran/jumps.awk.

# The twins of mpi_f08 begin with pmpir or pmpixr. MPICH 4.0 ends the names for large counts with _large.
function specific(name, twin) {
	twin = name
	sub(/_/, "r_", twin)
	label("p" twin "_")
	if (sub(/_c_f08/, "_f08", name) && sub(/_c_f08/, "_f08", twin)) {
		label(name "_large_"); label("p" twin "_large_")
	}
}

function procedure(name) {
	if (name ~ /^mpi_status_f(2f08|082f)$/) {
		in_module("mpi_f08_types", name); in_module("mpi_f08_types", "p" name)
		sub(/f2f08/, "c2f08", name); sub(/f082f/, "f082c", name)
		in_module("mpi_f08_types", name); in_module("mpi_f08_types", "p" name)
	}
	if (name ~ /_f08(ts)?$/) specific(name)
	if (sub(/^mpi_remove_error/, "mpi_delete_error", name)) { # in MPICH 4.0
		external(name)
		procedure(name)
	}
}

# mpi_f08 also compares a handle with an integer.
function comparison(type, equal, operator, prefix) {
	operator = equal ? "eq" : "neq"
	prefix = (type == "stream" ? "mpix_" : "mpi_") type
	in_module("mpi_constants", type operator)
	in_module("mpi_f08_types", prefix "_" operator)
	in_module("mpi_f08_types", prefix "_f08_" operator "_f")
	in_module("mpi_f08_types", prefix "_f_" operator "_f08")
	if (type == "comm") comparison("stream", equal)
}
