/* Calls that MPI 3.0 removed, and that older programs still make. Their addresses are default integers. */
#include "fortran.h"

/* An address loses its high half, which leaves differences right. */
ONLY(mpi_address, void, (void *location, int *address, int *ierror)) {
    *address = (int)(word)in_location(location);
    report(ierror, MPI_SUCCESS);
}

static inline MPI_Aint in_bytes(int bytes) { return bytes; }

ONLY(mpi_type_hvector, void, (int *count, int *blocklength, int *stride, int *oldtype, int *newtype, int *ierror)) {
    RESULT(MPI_Datatype, newtype);
    int code = call_Type_create_hvector(*count, *blocklength, *stride, in_fDatatype(*oldtype), &newtype_);
    STORE_VARIABLE(fDatatype, newtype);
    report(ierror, code);
}

ONLY(mpi_type_hindexed, void, (int *count, int *blocklengths, int *displacements, int *oldtype, int *newtype, int *ierror)) {
    IN_ARRAY(bytes, MPI_Aint, displacements, *count);
    RESULT(MPI_Datatype, newtype);
    int code = call_Type_create_hindexed(*count, blocklengths, displacements_, in_fDatatype(*oldtype), &newtype_);
    STORE_VARIABLE(fDatatype, newtype);
    RELEASE(displacements);
    report(ierror, code);
}

ONLY(mpi_type_struct, void, (int *count, int *blocklengths, int *displacements, int *types, int *newtype, int *ierror)) {
    IN_ARRAY(bytes, MPI_Aint, displacements, *count);
    IN_ARRAY(fDatatype, MPI_Datatype, types, *count);
    RESULT(MPI_Datatype, newtype);
    int code = call_Type_create_struct(*count, blocklengths, displacements_, types_, &newtype_);
    STORE_VARIABLE(fDatatype, newtype);
    RELEASE(displacements);
    RELEASE(types);
    report(ierror, code);
}

#define BOUND(name, value)                                                        \
    ONLY(name, void, (int *datatype, int *bytes, int *ierror)) {                  \
        MPI_Aint lb, extent;                                                      \
        int code = call_Type_get_extent(in_fDatatype(*datatype), &lb, &extent);   \
        if (code == MPI_SUCCESS) *bytes = (int)(value);                           \
        report(ierror, code);                                                     \
    }
BOUND(mpi_type_extent, extent)
BOUND(mpi_type_lb, lb)
BOUND(mpi_type_ub, lb + extent)

ONLY(mpi_errhandler_create, void, (uintptr_t procedure, int *errhandler, int *ierror)) {
    RESULT(MPI_Errhandler, errhandler);
    int code = call_Comm_create_errhandler(fortran_Comm_errhandler_function(procedure), &errhandler_);
    STORE_VARIABLE(fErrhandler, errhandler);
    report(ierror, code);
}

ONLY(mpi_errhandler_get, void, (int *comm, int *errhandler, int *ierror)) {
    RESULT(MPI_Errhandler, errhandler);
    int code = call_Comm_get_errhandler(in_fComm(*comm), &errhandler_);
    STORE_VARIABLE(fErrhandler, errhandler);
    report(ierror, code);
}

ONLY(mpi_errhandler_set, void, (int *comm, int *errhandler, int *ierror)) {
    report(ierror, call_Comm_set_errhandler(in_fComm(*comm), in_fErrhandler(*errhandler)));
}
