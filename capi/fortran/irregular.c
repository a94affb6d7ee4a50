/* The entry points that follow no rule of the generator, and those that C lacks. */
#include "fortran.h"

/* Only C can pass the name of a region. */
FORTRAN(mpi_pcontrol, void, (int *level)) {
    if (*level == NAVETTE_FLUSH_TRACE && LOAD(navette_state.initialized)) cross(NAVETTE_CALL_PCONTROL, (word[4]){*level});
}

FORTRAN(mpi_f_sync_reg, void, (void *buf)) { (void)buf; }
ALSO(mpi_f_sync_reg_f08ts, mpi_f_sync_reg)

FORTRAN(mpi_status_f2f08, void, (abi_Status *from, abi_Status *to, int *ierror)) {
    bool given = wanted(from) && wanted(to);
    if (given) memmove(to, from, sizeof *to);
    else call_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_ARG);
    report(ierror, given ? MPI_SUCCESS : MPI_ERR_ARG);
}
ALSO(mpi_status_f082f, mpi_status_f2f08)
ALSO(mpi_status_f082f_f08, mpi_status_f2f08)

/* The operators == and /= of the types of handle. */
#define COMPARISONS(type)                                                            \
    EXPORTED int navette_same_##type##_(int *a, int *b) { return *a == *b; }        \
    EXPORTED int navette_other_##type##_(int *a, int *b) { return *a != *b; }
COMPARISONS(comm) COMPARISONS(datatype) COMPARISONS(errhandler) COMPARISONS(file) COMPARISONS(group) COMPARISONS(info)
COMPARISONS(message) COMPARISONS(op) COMPARISONS(request) COMPARISONS(session) COMPARISONS(win)
