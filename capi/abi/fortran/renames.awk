# Turns nm's list of the Fortran procedures into a linker script that exports each as navette_NAME, and not as NAME.
# Where procedures.c has defined navette_NAME, that one holds.
{ defined[$1] = 1 }
$1 ~ /^mpix?_.*_$/ { procedures[count++] = $1 }

END {
	for (i = 0; i < count; i++)
		if (!(("navette_" procedures[i]) in defined)) print "navette_" procedures[i] " = " procedures[i] ";"
	print "VERSION { { local: mpi_*_; pmpi_*_; mpix_*_; pmpix_*_; }; }"
}
