/* Adapters that call a Fortran procedure with the arguments that a C function would get. Attributes have their own. */
#include "fortran.h"

#define ADAPTED(type, through) \
    MPI_##type *fortran_##type(uintptr_t procedure) { return (MPI_##type *)navette_adapt(through, procedure); }

static int apply_operator(uintptr_t procedure, const uintptr_t *w) {
    int datatype = out_fDatatype(*(MPI_Datatype *)w[3]);
    ((void (*)(uintptr_t, uintptr_t, uintptr_t, int *))procedure)(w[0], w[1], w[2], &datatype);
    return MPI_SUCCESS;
}
ADAPTED(User_function, apply_operator)
ADAPTED(User_function_c, apply_operator)

#define ERROR_ADAPTER(type)                                                          \
    static int handle_##type##_error(uintptr_t procedure, const uintptr_t *w) {      \
        int object = out_f##type(*(MPI_##type *)w[0]), code = out_error(*(int *)w[1]); \
        ((void (*)(int *, int *))procedure)(&object, &code);                         \
        *(int *)w[1] = in_error(code);                                               \
        return MPI_SUCCESS;                                                          \
    }                                                                                \
    ADAPTED(type##_errhandler_function, handle_##type##_error)
ERROR_ADAPTER(Comm)
ERROR_ADAPTER(File)
ERROR_ADAPTER(Session)
ERROR_ADAPTER(Win)

/* The state of a generalized request is the program's own variable, which the callbacks may change, as under MPICH and Open MPI. */

static int query_request(uintptr_t procedure, const uintptr_t *w) {
    MPI_Status *standard = (MPI_Status *)w[1];
    abi_Status status = {0};
    int code = MPI_SUCCESS;
    store_status(&status, standard);
    ((void (*)(uintptr_t, abi_Status *, int *))procedure)(w[0], &status, &code);
    in_status(&status, standard);
    standard->MPI_SOURCE = in_rank(status.MPI_SOURCE), standard->MPI_TAG = in_tag(status.MPI_TAG);
    return in_error(code);
}
ADAPTED(Grequest_query_function, query_request)

static int free_request(uintptr_t procedure, const uintptr_t *w) {
    int code = MPI_SUCCESS;
    ((void (*)(uintptr_t, int *))procedure)(w[0], &code);
    return in_error(code);
}
ADAPTED(Grequest_free_function, free_request)

static int cancel_request(uintptr_t procedure, const uintptr_t *w) {
    int complete = (int)w[1], code = MPI_SUCCESS;
    ((void (*)(uintptr_t, int *, int *))procedure)(w[0], &complete, &code);
    return in_error(code);
}
ADAPTED(Grequest_cancel_function, cancel_request)

static int measure_datatype(uintptr_t procedure, const uintptr_t *w) {
    int datatype = out_fDatatype((MPI_Datatype)w[0]), code = MPI_SUCCESS;
    ((void (*)(int *, uintptr_t, uintptr_t *, int *))procedure)(&datatype, w[1], &(uintptr_t){w[2]}, &code);
    return in_error(code);
}
ADAPTED(Datarep_extent_function, measure_datatype)

/* MPI_CONVERSION_FN_NULL is known by its address, and never called. */
#define CONVERSION_ADAPTER(large, count_type)                                                                          \
    EXPORTED void mpi_conversion_fn_null##large##_(void) {}                                                            \
    static int convert_data##large(uintptr_t procedure, const uintptr_t *w) {                                          \
        void (*convert)(uintptr_t, int *, count_type *, uintptr_t, uintptr_t *, uintptr_t *, int *) = (__typeof__(convert))procedure; \
        int datatype = out_fDatatype((MPI_Datatype)w[1]), code = MPI_SUCCESS;                                          \
        convert(w[0], &datatype, &(count_type){(count_type)w[2]}, w[3], &(uintptr_t){w[4]}, &(uintptr_t){w[5]}, &code); \
        return in_error(code);                                                                                         \
    }                                                                                                                  \
    MPI_Datarep_conversion_function##large *fortran_Datarep_conversion_function##large(uintptr_t procedure) {          \
        if (IS_PREDEFINED(mpi_conversion_fn_null##large, procedure)) return NULL;                                      \
        return (MPI_Datarep_conversion_function##large *)navette_adapt(convert_data##large, procedure);                \
    }
CONVERSION_ADAPTER(, int)
CONVERSION_ADAPTER(_c, MPI_Count)
