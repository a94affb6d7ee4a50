/* What MPICH's header makes programs bind, beyond the functions of the standard. */
#include "convert.h"

/* The library chooses these values, so they are the standard ABI's. */
EXPORTED int *const unweighted __asm__("MPI_UNWEIGHTED") = MPI_UNWEIGHTED;
EXPORTED int *const weights_empty __asm__("MPI_WEIGHTS_EMPTY") = MPI_WEIGHTS_EMPTY;
EXPORTED const MPI_T_pvar_handle all_handles __asm__("MPI_T_PVAR_ALL_HANDLES") = MPI_T_PVAR_ALL_HANDLES;

EXPORTED int MPIR_Dup_fn(int object, int keyval, void *extra_state, void *value, void **copy, int *flag) {
    (void)object, (void)keyval, (void)extra_state;
    *copy = value, *flag = true;
    return MPI_SUCCESS;
}

ENTRY(MPIX_Comm_test_threadcomm, int, (abi_Comm comm, int *flag)) {
    int code = call_Comm_test_inter(in_Comm(comm), flag); /* for its checks */
    if (code == MPI_SUCCESS) *flag = false;
    return out_error(code);
}

ENTRY(MPIX_Request_is_complete, int, (abi_Request request)) {
    int complete = false;
    call_Request_get_status(in_Request(request), &complete, MPI_STATUS_IGNORE);
    return complete;
}
