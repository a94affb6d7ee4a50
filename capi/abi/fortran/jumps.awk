# Turns nm's list of the Fortran procedures into assembly that jumps to each from all its names.
# The ABI's names.awk defines procedure(name) and comparison(type, equal), which say what those are.

function label(name) { print "NAME(" name ")" }

# A procedure of mpif.h, as any compiler may spell it.
function spellings(name) {
	label(name); label(name "_"); label(name "__"); label(toupper(name))
}

# A procedure of mpif.h or mpi_f08, and its twin for profiling.
function external(name) {
	if (name ~ /_f08(ts)?$/) {
		label(name "_"); label("p" name "_")
	} else {
		spellings(name); spellings("p" name)
	}
}

function in_module(module, name) { label("__" module "_MOD_" name) }

function is_callback(name) { return name ~ /^mpi_(comm|type|win|conversion)_.*fn(_null(_c)?)?$/ }

BEGIN { print "#include \"jumps.h\"" }

$1 ~ /^(navette_)?mpix?_.*_$/ {
	name = $1
	sub(/^navette_/, "", name); sub(/_$/, "", name)
	if (seen[name]++) next
	external(name)
	if (is_callback(name)) in_module("mpi_f08_callbacks", name)
	procedure(name)
	print "JUMP(navette_" name "_)"
}

$1 ~ /^navette_(same|other)_[a-z]+_$/ {
	split($1, parts, "_")
	comparison(parts[3], parts[2] == "same")
	print "JUMP(" $1 ")"
}
