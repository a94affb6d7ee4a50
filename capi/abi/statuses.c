/* A status is laid out alike in C and in both kinds of Fortran. */
#include "convert.h"

INLINE int copy_status(const abi_Status *from, abi_Status *to) {
    if (ignores(from) || ignores(to)) {
        call_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_ARG);
        return ABI_ERR_ARG;
    }
    memmove(to, from, sizeof *to);
    return MPI_SUCCESS;
}

ENTRY(MPI_Status_c2f, int, (const abi_Status *from, abi_Status *to)) { return copy_status(from, to); }
SYNONYM(MPI_Status_f2c, MPI_Status_c2f)
SYNONYM(MPI_Status_c2f08, MPI_Status_c2f)
SYNONYM(MPI_Status_f082c, MPI_Status_c2f)
SYNONYM(MPI_Status_f2f08, MPI_Status_c2f)
SYNONYM(MPI_Status_f082f, MPI_Status_c2f)
