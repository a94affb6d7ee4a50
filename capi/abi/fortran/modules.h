/* What gfortran makes of a peer's modules, for the peer's Fortran library. */
#include "addresses.h"

#include <stddef.h>
#include <string.h>

/* A predefined handle of mpi_f08. */
#define HANDLE(symbol, value) const int symbol = (int)value;

/* Polymorphic variables, and the types that a program builds on the module's, refer to this. */
struct type_table {
    int hash;
    size_t size;
    const struct type_table *extends;
    const void *initial;
    void (*copy)(const void *from, void *to), (*finalize)(void), (*deallocate)(void);
};

#define DERIVED_TYPE(module, type, size, hash)                                                           \
    _Alignas(8) char __##module##_MOD___def_init_##type[size];                                           \
    void __##module##_MOD___copy_##type(const void *from, void *to) { memcpy(to, from, size); }          \
    struct type_table __##module##_MOD___vtab_##type = {hash, size, NULL, __##module##_MOD___def_init_##type, __##module##_MOD___copy_##type, NULL, NULL};

/* A specific procedure of MPI_SIZEOF. */
#define SIZEOF(symbol, bytes) void symbol(const void *x, int *size, int *ierror) __attribute__((alias("size_is_" #bytes)));
#define SIZE_IS(bytes)                                                        \
    static void size_is_##bytes(const void *x, int *size, int *ierror) { \
        (void)x;                                                              \
        *size = bytes;                                                        \
        if (ierror) *ierror = 0;                                              \
    }
SIZE_IS(1) SIZE_IS(2) SIZE_IS(4) SIZE_IS(8) SIZE_IS(16) SIZE_IS(32)

/* An executable may give each name of a procedure an address of its own. */
#define FOR_PREDEFINED(X) X(mpi_comm_dup_fn) X(mpi_type_dup_fn) X(mpi_win_dup_fn) X(mpi_conversion_fn_null) X(mpi_conversion_fn_null_c)
#define DECLARE_PREDEFINED(name) void name##_(void), __mpi_f08_callbacks_MOD_##name(void);
FOR_PREDEFINED(DECLARE_PREDEFINED)
void mpi_dup_fn_(void);

#define PREDEFINED(name) .name = {name##_, __mpi_f08_callbacks_MOD_##name},
#define PREDEFINED_PROCEDURES FOR_PREDEFINED(PREDEFINED).mpi_dup_fn = {mpi_dup_fn_, mpi_dup_fn_}
