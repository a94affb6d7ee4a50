/* Extensions to the standard. Fault tolerance has the names of User Level
 * Failure Mitigation. The numbers of the classes are Navette's own. See docs/programming/faults.md. */
#ifndef NAVETTE_MPI_EXT_H
#define NAVETTE_MPI_EXT_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A rank that the call needs has died. */
#define MPIX_ERR_PROC_FAILED MPI_ERR_PROC_ABORTED
/* A rank that could have matched a non-blocking receive from MPI_ANY_SOURCE has
 * died. The request stays active: acknowledge the failure and wait again, or cancel it. */
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103

/* As in MPICH, MPI_Comm_split_type then joins the ranks that share the directory of the hint "nbhd_common_dirname". */
#define MPIX_COMM_TYPE_NEIGHBORHOOD 1221

/* Each function has a twin for profiling tools, whose name starts with PMPIX_. */
#define NAVETTE_EXTENSION(name, parameters) \
    int MPIX_##name parameters;             \
    int PMPIX_##name parameters

NAVETTE_EXTENSION(Comm_revoke, (MPI_Comm comm));
NAVETTE_EXTENSION(Comm_is_revoked, (MPI_Comm comm, int *flag));

/* The result of a non-blocking form is stored by the time its request is complete. */
NAVETTE_EXTENSION(Comm_shrink, (MPI_Comm comm, MPI_Comm *newcomm));
NAVETTE_EXTENSION(Comm_ishrink, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request));
NAVETTE_EXTENSION(Comm_agree, (MPI_Comm comm, int *flag));
NAVETTE_EXTENSION(Comm_iagree, (MPI_Comm comm, int *flag, MPI_Request *request));

NAVETTE_EXTENSION(Comm_get_failed, (MPI_Comm comm, MPI_Group *failed));
NAVETTE_EXTENSION(Comm_ack_failed, (MPI_Comm comm, int num_to_ack, int *num_acked));

/* The older forms of the last two. */
NAVETTE_EXTENSION(Comm_failure_ack, (MPI_Comm comm));
NAVETTE_EXTENSION(Comm_failure_get_acked, (MPI_Comm comm, MPI_Group *acknowledged));

/* Makes an info that says where a rank runs, with the keys "host", "site", "program"
 * and "path". It opens the link to that rank. See docs/running/sites.md. */
NAVETTE_EXTENSION(Comm_locate, (MPI_Comm comm, int rank, MPI_Info *info));

/* Whether buffers may lie in a GPU's memory, on this host. These may be called at any time.
 * The macros say what the library is built for, as in Open MPI. See docs/programming/gpus.md. */
#define MPIX_CUDA_AWARE_SUPPORT 1
#define MPIX_ROCM_AWARE_SUPPORT 0
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_ZE 1
#define MPIX_GPU_SUPPORT_HIP 2
NAVETTE_EXTENSION(GPU_query_support, (int gpu_type, int *is_supported));
NAVETTE_EXTENSION(Query_cuda_support, (void));
NAVETTE_EXTENSION(Query_hip_support, (void));
NAVETTE_EXTENSION(Query_rocm_support, (void));
NAVETTE_EXTENSION(Query_ze_support, (void));

#undef NAVETTE_EXTENSION

#ifdef __cplusplus
}
#endif

#endif
