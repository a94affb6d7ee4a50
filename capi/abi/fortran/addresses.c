#include "convert.h"

#include "commons.h"

struct fortran_addresses navette_fortran_addresses;

/* Until Fortran is loaded, no status is taken for these. */
static MPI_Status nowhere;
MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)&nowhere, *MPI_F_STATUSES_IGNORE = (MPI_Fint *)&nowhere;
MPI_F08_status *MPI_F08_STATUS_IGNORE = (MPI_F08_status *)&nowhere, *MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)&nowhere;

void navette_set_fortran_addresses(const struct fortran_addresses *addresses) {
    navette_fortran_addresses = *addresses;
    MPI_F_STATUS_IGNORE = (MPI_Fint *)addresses->status_ignore.older;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)addresses->statuses_ignore.older;
    MPI_F08_STATUS_IGNORE = (MPI_F08_status *)addresses->status_ignore.f08;
    MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)addresses->statuses_ignore.f08;
}
