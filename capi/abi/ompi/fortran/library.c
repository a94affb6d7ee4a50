/* The data of Open MPI's Fortran libraries, and the procedures of its modules that make no call. */
#include "modules.h"

#include "modules_gen.h"

/* All three interfaces have the same common blocks. */
#define FOR_COMMON_BLOCKS(X)                                                                                   \
    X(bottom, 4) X(in_place, 4) X(errcodes_ignore, 4) X(unweighted, 4) X(weights_empty, 4) X(argv_null, 1) \
    X(argvs_null, 1) X(status_ignore, 24) X(statuses_ignore, 24)

#define COMMON_BLOCK(name, size) _Alignas(16) char mpi_fortran_##name##_[size];
FOR_COMMON_BLOCKS(COMMON_BLOCK)

__attribute__((constructor)) static void announce(void) {
    static const char absent;
#define ADDRESS(name, size) .name = {mpi_fortran_##name##_, mpi_fortran_##name##_},
    navette_set_fortran_addresses(&(struct fortran_addresses){FOR_COMMON_BLOCKS(ADDRESS).buffer_automatic = {&absent, &absent}, PREDEFINED_PROCEDURES});
}

#define OF_RANK(type, rank, bytes) SIZEOF(mpi_sizeof_##type##_##rank##_, bytes) SIZEOF(pmpi_sizeof_##type##_##rank##_, bytes)
#define OF_TYPE(t, n)                                                                                                          \
    OF_RANK(t, scalar, n) OF_RANK(t, r1, n) OF_RANK(t, r2, n) OF_RANK(t, r3, n) OF_RANK(t, r4, n) OF_RANK(t, r5, n)            \
    OF_RANK(t, r6, n) OF_RANK(t, r7, n) OF_RANK(t, r8, n) OF_RANK(t, r9, n) OF_RANK(t, r10, n) OF_RANK(t, r11, n)              \
    OF_RANK(t, r12, n) OF_RANK(t, r13, n) OF_RANK(t, r14, n) OF_RANK(t, r15, n)
OF_TYPE(character, 1) OF_TYPE(logical, 4) OF_TYPE(int8, 1) OF_TYPE(int16, 2) OF_TYPE(int32, 4) OF_TYPE(int64, 8)
OF_TYPE(real32, 4) OF_TYPE(real64, 8) OF_TYPE(real128, 16) OF_TYPE(complex32, 8) OF_TYPE(complex64, 16) OF_TYPE(complex128, 32)
