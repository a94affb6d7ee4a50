#include "convert.h"

void navette_describe_abi(struct navette_state *state) {
    state->spawn_failure = ABI_ERR_SPAWN;
#ifdef ABI_OMPI_COMM_TYPE_HOST
    state->built_for_open_mpi = true;
#endif
}
