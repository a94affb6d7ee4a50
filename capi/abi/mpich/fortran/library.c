/* The data of MPICH's Fortran library, and the procedures of its modules that make no call. */
#include "modules.h"

#include "modules_gen.h"

enum { STATUS_SIZE = 5 };

/* The common blocks of mpif.h and the module mpi. */
#define COMMON _Alignas(16)
COMMON struct { int bottom, in_place, status_ignore[STATUS_SIZE]; } mpipriv1_;
COMMON struct { int statuses_ignore[STATUS_SIZE], errcodes_ignore; } mpipriv2_;
COMMON struct { char argvs_null, argv_null; } mpiprivc_;
COMMON int mpifcmb5_, mpifcmb9_, mpifcmba_;

/* The variables of mpi_f08. */
#define LINKED(name) __mpi_f08_link_constants_MOD_mpi_##name
int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE, MPIR_F08_MPI_STATUS_IGNORE_OBJ[STATUS_SIZE], MPIR_F08_MPI_STATUSES_IGNORE_OBJ[STATUS_SIZE];
int LINKED(buffer_automatic), LINKED(errcodes_ignore), LINKED(unweighted), LINKED(weights_empty);
char LINKED(argv_null), LINKED(argvs_null);

__attribute__((constructor)) static void announce(void) {
    navette_set_fortran_addresses(&(struct fortran_addresses){
        .bottom = {&mpipriv1_.bottom, &MPIR_F08_MPI_BOTTOM},
        .in_place = {&mpipriv1_.in_place, &MPIR_F08_MPI_IN_PLACE},
        .status_ignore = {mpipriv1_.status_ignore, MPIR_F08_MPI_STATUS_IGNORE_OBJ},
        .statuses_ignore = {mpipriv2_.statuses_ignore, MPIR_F08_MPI_STATUSES_IGNORE_OBJ},
        .errcodes_ignore = {&mpipriv2_.errcodes_ignore, &LINKED(errcodes_ignore)},
        .argvs_null = {&mpiprivc_.argvs_null, &LINKED(argvs_null)},
        .argv_null = {&mpiprivc_.argv_null, &LINKED(argv_null)},
        .unweighted = {&mpifcmb5_, &LINKED(unweighted)},
        .weights_empty = {&mpifcmb9_, &LINKED(weights_empty)},
        .buffer_automatic = {&mpifcmba_, &LINKED(buffer_automatic)},
        PREDEFINED_PROCEDURES,
    });
}

/* Profiling tools read these, after a call that has nothing left to do. */
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place, *MPIR_F_MPI_BUFFER_AUTOMATIC = &mpifcmba_;
void *MPIR_F_MPI_UNWEIGHTED = &mpifcmb5_, *MPIR_F_MPI_WEIGHTS_EMPTY = &mpifcmb9_, *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes_ignore;
void *MPI_F_ARGV_NULL = &mpiprivc_.argv_null, *MPI_F_ARGVS_NULL = &mpiprivc_.argvs_null;
int MPIR_F_NeedInit;
void mpirinitf_(void) {}

/* The module mpi has one for a scalar and one for an array. Later releases name them by size. */
#define IN_MPI(type, bytes) SIZEOF(__mpi_sizeofs_MOD_mpi_sizeof_##type, bytes) SIZEOF(__mpi_sizeofs_MOD_mpi_sizeof_##type##v, bytes)
IN_MPI(ch, 1) IN_MPI(l, 4) IN_MPI(i, 4) IN_MPI(r, 4) IN_MPI(d, 8) IN_MPI(cx, 8)
IN_MPI(ch1, 1) IN_MPI(l4, 4) IN_MPI(i1, 1) IN_MPI(i2, 2) IN_MPI(i4, 4) IN_MPI(i8, 8) IN_MPI(r4, 4) IN_MPI(r8, 8) IN_MPI(cx8, 8) IN_MPI(cx16, 16)

#define IN_F08(type, bytes) SIZEOF(__mpi_f08_types_MOD_mpi_sizeof_##type, bytes)
IN_F08(character, 1) IN_F08(logical, 4) IN_F08(xint8, 1) IN_F08(xint16, 2) IN_F08(xint32, 4) IN_F08(xint64, 8)
IN_F08(xreal32, 4) IN_F08(xreal64, 8) IN_F08(xreal128, 16) IN_F08(xcomplex32, 8) IN_F08(xcomplex64, 16) IN_F08(xcomplex128, 32)

/* mpi_f08 has these before MPICH 5. They take a value, which is the same in both languages. */
static int same_handle(int handle) { return handle; }
#define CONVERSION(name) int __mpi_f08_types_MOD_mpi_##name(int) __attribute__((alias("same_handle")));
#define CONVERSIONS(type) CONVERSION(type##_c2f) CONVERSION(type##_f2c)
CONVERSIONS(comm) CONVERSIONS(datatype) CONVERSIONS(errhandler) CONVERSIONS(group) CONVERSIONS(info)
CONVERSIONS(message) CONVERSIONS(op) CONVERSIONS(request) CONVERSIONS(session) CONVERSIONS(win)
