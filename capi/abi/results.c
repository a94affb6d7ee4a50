/* Results whose meaning depends on another argument. */
#include "convert.h"

/* The program may keep the address, so each value of each attribute that it can see at once has a place of its own. */
void revise_attribute(void *variable, int keyval) {
    static int io, host, last_code;
    static const int flavors[] = {ABI_WIN_FLAVOR_CREATE, ABI_WIN_FLAVOR_ALLOCATE, ABI_WIN_FLAVOR_DYNAMIC, ABI_WIN_FLAVOR_SHARED};
    static const int models[] = {ABI_WIN_UNIFIED, ABI_WIN_SEPARATE};
    const int **value = variable;
    switch (keyval) {
    case MPI_IO: STORE(io, out_rank(**value)), *value = &io; break;
    case MPI_HOST: STORE(host, out_rank(**value)), *value = &host; break;
    case MPI_LASTUSEDCODE: STORE(last_code, out_error(**value)), *value = &last_code; break;
    case MPI_WIN_CREATE_FLAVOR: *value = &flavors[**value - MPI_WIN_FLAVOR_CREATE]; break;
    case MPI_WIN_MODEL: *value = &models[**value - MPI_WIN_UNIFIED]; break;
    }
}

/* Counted from the end, the integers lie alike whether or not the sizes are among them. */
void revise_contents(int *integers, MPI_Datatype datatype) {
    MPI_Count n, others;
    int combiner = MPI_COMBINER_NAMED;
    call_Type_get_envelope_c(datatype, &n, &others, &others, &others, &combiner);
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
    int *order = &integers[n - 1];
    *order = out_order(*order);
    if (combiner != MPI_COMBINER_DARRAY) return;
    int ndims = integers[2], *dargs = order - 2 * ndims, *distribs = dargs - ndims;
    for (int i = 0; i < ndims; i++) dargs[i] = out_darg(dargs[i]), distribs[i] = out_distribution(distribs[i]);
}
