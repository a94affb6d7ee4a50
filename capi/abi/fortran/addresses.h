/* The addresses that mean something in a Fortran call. Only a peer's Fortran library knows
 * them: a common block may lie in the program, and a procedure's name stands for a jump. */
#define FOR_ADDRESSES(X)                                                                                          \
    X(bottom) X(in_place) X(buffer_automatic) X(errcodes_ignore) X(unweighted) X(weights_empty) X(argv_null)      \
    X(argvs_null) X(status_ignore) X(statuses_ignore) X(mpi_dup_fn) X(mpi_comm_dup_fn) X(mpi_type_dup_fn)         \
    X(mpi_win_dup_fn) X(mpi_conversion_fn_null) X(mpi_conversion_fn_null_c)

/* That of mpif.h and the module mpi, and that of mpi_f08. */
#define ADDRESS_FIELD(name) struct { const void *older, *f08; } name;
struct fortran_addresses {
    FOR_ADDRESSES(ADDRESS_FIELD)
};

/* The Fortran library calls this as it is loaded. */
__attribute__((visibility("default"))) void navette_set_fortran_addresses(const struct fortran_addresses *addresses);
