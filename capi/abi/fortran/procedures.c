/* The procedures that a peer has beyond those of capi/fortran, or has otherwise. They take the place of those. */
#include "../../fortran/fortran.h"

#define OWN(name, returns, parameters)                                                              \
    EXPORTED returns navette_##name##_f08_ parameters __attribute__((alias("navette_" #name "_"))); \
    EXPORTED returns navette_##name##_ parameters

OWN(mpi_error_class, void, (int *errorcode, int *errorclass, int *ierror)) {
    int code = PMPI_Error_class(*errorcode, errorclass);
    if (ierror) *ierror = code;
}

OWN(mpi_abi_get_version, void, (int *major, int *minor, int *ierror)) {
    int code = PMPI_Abi_get_version(major, minor);
    if (ierror) *ierror = code;
}

/* Which argument is ierror is not known, so these end the program. */
#define LACKING(name, spelled)                                                                                            \
    OWN(name, void, (void)) { navette_refuse(spelled, " is an extension of the MPI that the program was built for, and Navette lacks it"); } \
    EXPORTED void navette_##name##_f08ts_(void) __attribute__((alias("navette_" #name "_")));

#include "fortran/procedures.h"
