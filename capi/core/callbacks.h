/* Go cannot call a C function through a pointer, so these do it. Addresses come
 * as integers, which cgo does not check. */
#include <stdbool.h>

#include "../include/mpi.h"

typedef uintptr_t word;

struct copied {
    word value;
    int keep, code;
};

/* The callbacks of communicators, datatypes and windows differ only in the handle's type. */
static inline struct copied copy_attribute(word function, word object, int keyval, word state, word value) {
    struct copied result = {0};
    void *copy = 0;
    result.code = ((MPI_Comm_copy_attr_function *)function)((MPI_Comm)object, keyval, (void *)state, (void *)value, &copy, &result.keep);
    result.value = (word)copy;
    return result;
}

static inline int delete_attribute(word function, word object, int keyval, word value, word state) {
    return ((MPI_Comm_delete_attr_function *)function)((MPI_Comm)object, keyval, (void *)value, (void *)state);
}

static inline void reduce(word function, word in, word inout, MPI_Count count, bool large, word datatype) {
    MPI_Datatype type = (MPI_Datatype)datatype;
    int length = (int)count;
    if (large)
        ((MPI_User_function_c *)function)((void *)in, (void *)inout, &count, &type);
    else
        ((MPI_User_function *)function)((void *)in, (void *)inout, &length, &type);
}

struct extent {
    MPI_Aint bytes;
    int code;
};

static inline struct extent file_extent(word function, word datatype, word state) {
    struct extent result = {0};
    result.code = ((MPI_Datarep_extent_function *)function)((MPI_Datatype)datatype, &result.bytes, (void *)state);
    return result;
}

static inline int convert(word function, word user, word datatype, MPI_Count count, bool large, word stored, word state) {
    if (large)
        return ((MPI_Datarep_conversion_function_c *)function)((void *)user, (MPI_Datatype)datatype, count, (void *)stored, 0, (void *)state);
    return ((MPI_Datarep_conversion_function *)function)((void *)user, (MPI_Datatype)datatype, (int)count, (void *)stored, 0, (void *)state);
}

static inline int query_request(word function, word state, word status) {
    return ((MPI_Grequest_query_function *)function)((void *)state, (MPI_Status *)status);
}

static inline int free_request(word function, word state) {
    return ((MPI_Grequest_free_function *)function)((void *)state);
}

static inline int cancel_request(word function, word state, bool complete) {
    return ((MPI_Grequest_cancel_function *)function)((void *)state, complete);
}
