/* MPICH's part of capi/abi/fortran/procedures.c. */
#include "lacking_gen.h"

void pmpi_pcontrol_(int *level);
int entry_MPIX_GPU_query_support(int type, int *supported) __asm__("PMPIX_GPU_query_support");

EXPORTED void navette_mpi_pcontrol_f08_(int *level, int *ierror) {
    pmpi_pcontrol_(level);
    report(ierror, MPI_SUCCESS);
}

OWN(mpix_gpu_query_support, void, (int *type, int *supported, int *ierror)) {
    report(ierror, entry_MPIX_GPU_query_support(*type, supported));
}

/* These give their answer in ierror. */
OWN(mpix_query_cuda_support, void, (int *ierror)) { report(ierror, navette_supports_cuda()); }
OWN(mpix_query_hip_support, void, (int *ierror)) { report(ierror, false); }
OWN(mpix_query_ze_support, void, (int *ierror)) { report(ierror, false); }

OWN(mpix_request_is_complete, int, (int *request)) {
    int complete = false;
    call_Request_get_status(in_fRequest(*request), &complete, MPI_STATUS_IGNORE);
    return complete;
}

OWN(mpix_comm_test_threadcomm, void, (int *comm, int *flag, int *ierror)) {
    int code = call_Comm_test_inter(in_fComm(*comm), flag); /* for its checks */
    if (code == MPI_SUCCESS) *flag = false;
    report(ierror, code);
}
