/* The names and arguments of Fortran's entry points, for the ABI whose folder is on the include path.
 * Every argument is an address, and the length of each string follows the last. A handle of mpi_f08 is
 * laid out as an integer and its status as an array, so one entry point serves all three interfaces. */
#ifndef NAVETTE_FORTRAN_H
#define NAVETTE_FORTRAN_H

#include "core.h"

#include "commons.h"

/* Makes name another name of a procedure, which a profiling tool may replace, and likewise its twin with P. */
#define ALSO(name, of)                                                                \
    EXPORTED extern __typeof__(p##of##_) p##name##_ __attribute__((alias("p" #of "_"))); \
    EXPORTED extern __typeof__(p##of##_) name##_ __attribute__((weak, alias("p" #of "_")));

/* Each begins a definition: under one name, or also under that of the specific procedure of mpi_f08. */
#define ONLY(name, returns, parameters)                                                 \
    EXPORTED returns p##name##_ parameters;                                             \
    EXPORTED returns name##_ parameters __attribute__((weak, alias("p" #name "_"))); \
    returns p##name##_ parameters
#define FORTRAN(name, returns, parameters) EXPORTED returns p##name##_ parameters; ALSO(name##_f08, name) ONLY(name, returns, parameters)

/* mpi_f08 passes null for an absent ierror. */
static inline void report(int *ierror, int code) {
    if (ierror) *ierror = out_error(code);
}

/* These make the kinds fComm and so on, for the macros of arrays.h. */
#define FORTRAN_HANDLE(type)                                                              \
    static inline MPI_##type in_f##type(int handle) { return type##_from_fint(handle); } \
    static inline int out_f##type(MPI_##type handle) { return type##_to_fint(handle); }
FOR_HANDLE_TYPES(FORTRAN_HANDLE)

#define STORE_FREQUESTS(x) EACH(x) if (x##_[i] == MPI_REQUEST_NULL) x[i] = out_fRequest(MPI_REQUEST_NULL); RELEASE(x)

static inline int out_index(int index) { return index < 0 ? index : index + 1; }

static inline void count_from_one(int *indices, int count) {
    for (int i = 0; i < count; i++) indices[i]++;
}

static inline void *in_choice(const void *choice) {
    if (IS_SENTINEL(in_place, choice)) return MPI_IN_PLACE;
    return IS_SENTINEL(bottom, choice) ? MPI_BOTTOM : (void *)choice;
}

static inline void *in_location(const void *choice) {
    if (IS_SENTINEL(buffer_automatic, choice)) return MPI_BUFFER_AUTOMATIC;
    return IS_SENTINEL(bottom, choice) ? MPI_BOTTOM : (void *)choice;
}

static inline int *in_fweights(int *weights) {
    if (IS_SENTINEL(unweighted, weights)) return MPI_UNWEIGHTED;
    return IS_SENTINEL(weights_empty, weights) ? MPI_WEIGHTS_EMPTY : weights;
}

/* Programs mix the two sentinels up, which does no harm. */
static inline abi_Status *wanted(abi_Status *status) {
    bool ignored = IS_SENTINEL(status_ignore, status) || IS_F08_SENTINEL(status_ignore, status) ||
                   IS_SENTINEL(statuses_ignore, status) || IS_F08_SENTINEL(statuses_ignore, status);
    return ignored ? NULL : status;
}

/* The core writes a status of the standard ABI in place. */
#define CONVERTS_STATUS (!__builtin_types_compatible_p(abi_Status, MPI_Status))
#define STATUS(x) MPI_Status x##_room = UNSET_STATUS, *const x##_ = (x = wanted(x)) && CONVERTS_STATUS ? &x##_room : (MPI_Status *)x
#define STORE_STATUS(x) if (CONVERTS_STATUS) store_status(x, &x##_room)
#define FSTATUSES(x, n) x = wanted(x); STATUSES(x, CONVERTS_STATUS ? n : 0)
#define PASS_STATUSES(x) (CONVERTS_STATUS ? x##_ : (MPI_Status *)x)

#pragma GCC visibility push(hidden)
/* Ends the process if memory is short. */
void *fortran_allocate(size_t size);
/* Returns a copy without trailing blanks and, if trimmed, without leading ones. */
char *fortran_to_string(const char *text, int length, bool trimmed);
/* Fills text with string and blanks, and returns how much of string it holds. */
int fortran_from_string(char *text, int length, const char *string);

/* Each returns what the core is to be given for a procedure of the program's. */
#define FOR_CALLBACK_TYPES(X)                                                                                             \
    X(User_function) X(User_function_c) X(Grequest_query_function) X(Grequest_free_function) X(Grequest_cancel_function) \
    X(Datarep_extent_function) X(Datarep_conversion_function) X(Datarep_conversion_function_c)                           \
    X(Comm_errhandler_function) X(File_errhandler_function) X(Win_errhandler_function) X(Session_errhandler_function)
#define DECLARE_CALLBACK(type) MPI_##type *fortran_##type(uintptr_t procedure);
FOR_CALLBACK_TYPES(DECLARE_CALLBACK)
#pragma GCC visibility pop

static inline void free_string(char **string) { free(*string); }

#define STRING(x, trimmed) __attribute__((cleanup(free_string))) char *x##_ = fortran_to_string(x, x##_length, trimmed)

#endif
