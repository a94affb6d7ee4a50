/* The names of MPI libraries, and their ABIs. */
#include "audit.h"

static const struct abi mpich = {"MPICH's ABI", "/mpich/libmpi.so.12", "/mpich/alias.so", "/mpich/libmpifort.so.12"};
static const struct abi open_mpi = {"Open MPI's ABI", "/ompi/libmpi.so.40", "/ompi/alias.so", "/ompi/libmpi_mpifh.so.40"};
static const struct abi standard = {"the standard ABI", "/../libmpi_abi.so.1", "/alias.so", NULL};

/* The first pattern that matches decides. The C++ libraries are absent: they only call the C one. */
static const struct soname {
    const char *pattern;
    const struct abi *abi;
} sonames[] = {
    {"libmpi.so.12", &mpich},
    {"libmpifort.so.12", &mpich},
    {"libmpich.so.12", &mpich}, /* Debian */
    {"libmpichfort.so.12", &mpich},
    {"libmpi_cray.so.12", &mpich}, /* Cray has one for each compiler */
    {"libmpi_gnu*.so.12", &mpich},
    {"libmpi_intel.so.12", &mpich},
    {"libmpi_nvidia.so.12", &mpich},
    {"libmpi_aocc.so.12", &mpich},
    {"libmpi_amd.so.12", &mpich},
    {"libmpifort_*.so.12", &mpich},
    {"libmpi-*.so.12", &mpich}, /* a copy inside a Python wheel */
    {"libmpi.so.40", &open_mpi},
    {"libmpi_mpifh*.so.40", &open_mpi},
    {"libmpi_usempi*.so.40", &open_mpi},
    {"libmpi-*.so.40", &open_mpi},
    {"libmpi_abi.so.1", &standard},
    {"libmpi.so", NULL}, /* HPE's MPT has no version */
    {"libmpi_mt.so", NULL},
    {"libmpi_ibm.so", NULL},
    {"libmpich.so", NULL},
    {"libmpi_abi.so", NULL},
    {"liboshmem.so", NULL}, /* built on the inside of Open MPI */
};

#define EACH(s) (const struct soname *s = sonames; s < sonames + sizeof sonames / sizeof *sonames; s++)

/* A star stands for anything, and more version numbers may follow. */
static bool matches(const char *name, const char *pattern) {
    for (; *pattern != '*'; name++, pattern++) {
        if (!*pattern) return !*name || (name[0] == '.' && name[1] >= '0' && name[1] <= '9');
        if (*name != *pattern) return false;
    }
    while (!matches(name, pattern + 1))
        if (!*name++) return false;
    return true;
}

bool may_be_mpi(const char *file) { return after(file, "libmpi") || after(file, "libfmpich") || after(file, "liboshmem"); }

bool find_abi(const char *soname, const struct abi **abi) {
    for EACH(s)
        if (matches(soname, s->pattern)) return *abi = s->abi, true;
    return false;
}

bool is_fortran(const char *soname) {
    return matches(soname, "libmpi*fort*.so.12") || matches(soname, "libmpi_mpifh*.so.40") || matches(soname, "libmpi_usempi*.so.40");
}

const struct abi *abi_of_library(const char *library) {
    for EACH(s)
        if (s->abi && equal(library, s->abi->library)) return s->abi;
    return NULL;
}
