/* Converts between the standard ABI, which the core speaks, and the ABI whose folder is on the include path.
 * in_KIND takes a value of the program's to the standard ABI, and out_KIND takes one back. Fortran has the
 * same integers and statuses as the C of its ABI; its handles go through Type_from_fint and Type_to_fint. */
#ifndef NAVETTE_CONVERT_H
#define NAVETTE_CONVERT_H

#include "../shim/calls_gen.h"

#include <limits.h>

#include "facts_gen.h"

#define FOR_HANDLE_TYPES(X) X(Comm) X(Datatype) X(Errhandler) X(File) X(Group) X(Info) X(Message) X(Op) X(Request) X(Session) X(Win)

/* No handle of the core has this bit, so it marks one that the core is to refuse. */
#define STRAY_BIT 0x80000000u

/* The private part of the core's status; see the Go type status. */
enum { LOW_BYTES, HIGH_BYTES, CANCELLED };

/* What the core leaves alone keeps this value, and is not written back. */
#define UNSET INT_MIN
#define UNSET_STATUS {UNSET, UNSET, UNSET, {0, UNSET, UNSET}}

/* Defines abi_Type, in_Type, out_Type, Type_from_fint and Type_to_fint for each type of handle,
 * and abi_Status with the functions that reach its private part. */
#include "layout.h"

#include "arrays.h"

/* The codes that a program adds follow MPI_ERR_LASTCODE in every ABI. */
static inline int in_error(int code) {
    return code >= ABI_ERR_LASTCODE ? (int)((unsigned)code - ABI_ERR_LASTCODE + MPI_ERR_LASTCODE) : in_class(code);
}

static inline int out_error(int code) {
    if (__builtin_expect(code == MPI_SUCCESS, true)) return code;
    return code >= MPI_ERR_LASTCODE ? (int)((unsigned)code - MPI_ERR_LASTCODE + ABI_ERR_LASTCODE) : out_class(code);
}

static inline void *in_buffer(const void *buffer) { return buffer == (void *)ABI_IN_PLACE ? MPI_IN_PLACE : (void *)buffer; }

static inline void *in_attached_buffer(void *buffer) { return buffer == (void *)ABI_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : buffer; }

static inline void revise_detached_buffer(void *variable) {
    if (*(void **)variable == MPI_BUFFER_AUTOMATIC) *(void **)variable = (void *)ABI_BUFFER_AUTOMATIC;
}

static inline int *in_weights(const int *weights) {
    if (weights == (int *)ABI_UNWEIGHTED) return MPI_UNWEIGHTED;
    return weights == (int *)ABI_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : (int *)weights;
}

static inline MPI_Offset in_displacement(MPI_Offset at) {
    if (at == ABI_DISPLACEMENT_CURRENT) return MPI_DISPLACEMENT_CURRENT;
    return at == MPI_DISPLACEMENT_CURRENT ? ABI_DISPLACEMENT_CURRENT : at;
}

/* The standard ABI's default is 19, which in the others is a size like any. */
static inline int in_darg(int darg) {
    if (darg == ABI_DISTRIBUTE_DFLT_DARG) return MPI_DISTRIBUTE_DFLT_DARG;
    return darg == MPI_DISTRIBUTE_DFLT_DARG ? NAVETTE_DARG_19 : darg;
}

static inline int out_darg(int darg) {
    if (darg == MPI_DISTRIBUTE_DFLT_DARG) return ABI_DISTRIBUTE_DFLT_DARG;
    return darg == NAVETTE_DARG_19 ? MPI_DISTRIBUTE_DFLT_DARG : darg;
}

static inline bool ignores(const abi_Status *status) { return !status || status == (abi_Status *)ABI_STATUS_IGNORE; }

/* Converts the private part alone: a program need not have set the rest. */
static inline MPI_Status *in_status(const abi_Status *status, MPI_Status *standard) {
    if (ignores(status)) return NULL;
    *standard = (MPI_Status){status->MPI_SOURCE, status->MPI_TAG, status->MPI_ERROR, {0}};
    standard->MPI_internal[LOW_BYTES] = (int)low_bytes(status);
    standard->MPI_internal[HIGH_BYTES] = (int)high_bytes(status);
    standard->MPI_internal[CANCELLED] = is_cancelled(status);
    return standard;
}

/* Writes the fields that the core has set in what was UNSET_STATUS. */
static inline void store_status(abi_Status *status, const MPI_Status *standard) {
    const int *hidden = standard->MPI_internal;
    if (ignores(status)) return;
    if (standard->MPI_SOURCE != UNSET) status->MPI_SOURCE = out_rank(standard->MPI_SOURCE);
    if (standard->MPI_TAG != UNSET) status->MPI_TAG = out_tag(standard->MPI_TAG);
    if (standard->MPI_ERROR != UNSET) status->MPI_ERROR = out_error(standard->MPI_ERROR);
    if (hidden[HIGH_BYTES] != UNSET) set_bytes(status, (uint32_t)hidden[LOW_BYTES], (uint32_t)hidden[HIGH_BYTES]);
    if (hidden[CANCELLED] != UNSET) set_cancelled(status, hidden[CANCELLED]);
}

/* Cuts text to the capacity that the program's header promises. */
static inline void store_string(char *string, const char *text, size_t capacity, int *length) {
    size_t n = strnlen(text, capacity - 1);
    memcpy(string, text, n);
    string[n] = 0;
    if (length) *length = (int)n;
}

/* All is zero, and the rank -1, for a handle that the call itself is going to refuse. */
struct shape {
    int rank, peers, indegree, outdegree;
};

INLINE struct shape shape_of(MPI_Comm comm) {
    word words[5] = {(word)comm};
    cross(NAVETTE_CALL_SHAPE, words);
    return (struct shape){(int)words[1], (int)words[2], (int)words[3], (int)words[4]};
}

/* MPI_Comm_split_type with the program's own split_type. Ranks are not known to share any part of a
 * host, so Open MPI's types for those parts leave each alone, as it does with ranks that are not bound. */
INLINE int split_by_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
#ifdef ABI_OMPI_COMM_TYPE_CLUSTER
    if (split_type == ABI_OMPI_COMM_TYPE_CU || split_type == ABI_OMPI_COMM_TYPE_CLUSTER) return call_Comm_split(comm, 0, key, newcomm);
    if (split_type >= ABI_OMPI_COMM_TYPE_HWTHREAD && split_type <= ABI_OMPI_COMM_TYPE_NUMA)
        return call_Comm_split(comm, shape_of(comm).rank, key, newcomm);
#endif
    return call_Comm_split_type(comm, in_split_type(split_type), key, info, newcomm);
}

#pragma GCC visibility push(hidden)
/* These two convert, in place, what a successful call has written. */
/* variable points to the value of the attribute under the standard ABI's keyval. */
void revise_attribute(void *variable, int keyval);
/* integers are those of MPI_Type_get_contents. */
void revise_contents(int *integers, MPI_Datatype datatype);
#pragma GCC visibility pop

#endif
