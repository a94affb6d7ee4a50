/* What Open MPI's header makes programs bind, beyond the functions of the standard. */
#include "convert.h"

static int copy_nothing(const void *object, int keyval, void *extra_state, void *value, void **copy, int *flag) {
    (void)object, (void)keyval, (void)extra_state, (void)value, (void)copy;
    *flag = false;
    return MPI_SUCCESS;
}

static int copy_value(const void *object, int keyval, void *extra_state, void *value, void **copy, int *flag) {
    (void)object, (void)keyval, (void)extra_state;
    *copy = value, *flag = true;
    return MPI_SUCCESS;
}

static int delete_nothing(const void *object, int keyval, void *value, void *extra_state) {
    (void)object, (void)keyval, (void)value, (void)extra_state;
    return MPI_SUCCESS;
}

#define PREDEFINED(name, function) EXPORTED extern __typeof__(function) name __attribute__((alias(#function)));
#define ATTRIBUTE_CALLBACKS(prefix)                 \
    PREDEFINED(prefix##NULL_COPY_FN, copy_nothing) \
    PREDEFINED(prefix##DUP_FN, copy_value)         \
    PREDEFINED(prefix##NULL_DELETE_FN, delete_nothing)
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_)
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_COMM_)
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_TYPE_)
ATTRIBUTE_CALLBACKS(OMPI_C_MPI_WIN_)
