/* Fortran's sentinels are the addresses of common blocks, which mpif.h and the modules name. */
#define FOR_COMMON_BLOCKS(X)                                                                                      \
    X(bottom, 4) X(in_place, 4) X(buffer_automatic, 4) X(errcodes_ignore, 4) X(unweighted, 4) X(weights_empty, 4) \
    X(argv_null, 1) X(argvs_null, 1) X(status_ignore, 32) X(statuses_ignore, 32) X(f08_status_ignore, 32) X(f08_statuses_ignore, 32)

#define DECLARE_COMMON_BLOCK(name, size) EXPORTED extern char navette_##name##_[size];
FOR_COMMON_BLOCKS(DECLARE_COMMON_BLOCK)

#define IS_SENTINEL(name, address) ((const void *)(address) == navette_##name##_)
#define IS_F08_SENTINEL(name, address) IS_SENTINEL(f08_##name, address)
#define IS_PREDEFINED(name, procedure) ((procedure) == (uintptr_t)name##_)

/* What mpi_f08 is given when it detaches MPI_BUFFER_AUTOMATIC. */
#define AUTOMATIC_BUFFER navette_buffer_automatic_
