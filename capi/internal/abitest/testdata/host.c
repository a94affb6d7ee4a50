/* Loads plugin.f90 as Python would. Until then, the names of Fortran are free for the stubs of a sequential library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (dlsym(RTLD_DEFAULT, "mpi_init_")) puts("mpi_init_ is taken");
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin) return puts(dlerror());
    int total;
    MPI_Fint *ignored;
    ((void (*)(int *, MPI_Fint **))dlsym(plugin, "count_ranks"))(&total, &ignored);
    printf("%d ranks, %s\n", total, ignored == MPI_F_STATUS_IGNORE ? "one sentinel" : "two sentinels");
    return MPI_Finalize();
}
