/* The commonest reductions, with the results of package reduce. */
#ifndef NAVETTE_KERNELS_H
#define NAVETTE_KERNELS_H

#include "shared.h"

/* into may be left or right, and none need be aligned. */
typedef void kernel(void *into, const void *left, const void *right, int64_t count);

#pragma GCC visibility push(hidden)
/* Returns null unless both are predefined, and C has their kernel. */
kernel *find_kernel(MPI_Op op, MPI_Datatype datatype);
#pragma GCC visibility pop

#endif
