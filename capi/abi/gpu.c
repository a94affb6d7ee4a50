/* The queries with which programs ask whether buffers may lie on a GPU: MPICH's, and Open MPI's. */
#include "convert.h"

enum { GPU_CUDA, GPU_ZE, GPU_HIP };

ENTRY(MPIX_Query_cuda_support, int, (void)) { return navette_supports_cuda(); }
ENTRY(MPIX_Query_hip_support, int, (void)) { return false; }
SYNONYM(MPIX_Query_rocm_support, MPIX_Query_hip_support)
SYNONYM(MPIX_Query_ze_support, MPIX_Query_hip_support)

ENTRY(MPIX_GPU_query_support, int, (int type, int *supported)) {
    bool known = type == GPU_CUDA || type == GPU_ZE || type == GPU_HIP;
    return answer(supported, type == GPU_CUDA && navette_supports_cuda()) && known ? MPI_SUCCESS : ABI_ERR_ARG;
}
