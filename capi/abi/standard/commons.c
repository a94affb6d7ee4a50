#include "convert.h"

#include "commons.h"

/* They are not zero, so that a linker takes them for the definitions and makes no others. */
#define DEFINE_COMMON_BLOCK(name, size) _Alignas(64) char navette_##name##_[size] = {1};
FOR_COMMON_BLOCKS(DEFINE_COMMON_BLOCK)

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)navette_status_ignore_, *MPI_F_STATUSES_IGNORE = (MPI_Fint *)navette_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = (MPI_F08_status *)navette_f08_status_ignore_;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = (MPI_F08_status *)navette_f08_statuses_ignore_;
