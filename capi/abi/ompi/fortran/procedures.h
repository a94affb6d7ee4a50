/* Open MPI's part of capi/abi/fortran/procedures.c. */
#include "lacking_gen.h"
