/* How the sources in capi/fortran know sentinels and predefined procedures under a peer's ABI. */
#include "addresses.h"

__attribute__((visibility("hidden"))) extern struct fortran_addresses navette_fortran_addresses;

#define IS_SENTINEL(name, address) ((const void *)(address) == navette_fortran_addresses.name.older || IS_F08_SENTINEL(name, address))
#define IS_F08_SENTINEL(name, address) ((const void *)(address) == navette_fortran_addresses.name.f08)
#define IS_PREDEFINED(name, procedure) IS_SENTINEL(name, procedure)

#define AUTOMATIC_BUFFER ((void *)navette_fortran_addresses.buffer_automatic.f08)
