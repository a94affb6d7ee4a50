/* mpi_f08 passes a choice argument as a descriptor, which may be that of an array section with gaps.
 * Where one count and datatype say what is sent, a datatype is made that says the same of the section.
 * Collectives, whose counts are per rank, and packed buffers get a contiguous copy instead. */
#include "fortran.h"

#include <stddef.h>

enum { MOST_DIMENSIONS = 15 };

/* The descriptor of ISO_Fortran_binding.h, as far as gfortran and flang agree. flang passes no other. */
struct iso_descriptor {
    char *base;
    size_t element;
    int version;
    uint8_t rank, never_zero; /* gfortran's attribute, or flang's type */
    struct {
        ptrdiff_t lower, count, stride;
    } dimensions[MOST_DIMENSIONS];
};

/* gfortran's own, from version 8 on. Its byte at never_zero is zero, since no element has a terabyte. */
struct gnu_descriptor {
    char *base;
    ptrdiff_t offset;
    size_t element;
    int version;
    int8_t rank, type;
    int16_t attribute;
    ptrdiff_t unit; /* of the strides, in bytes */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[MOST_DIMENSIONS];
};

typedef union __attribute__((may_alias)) {
    char *base;
    struct iso_descriptor iso;
    struct gnu_descriptor gnu;
} descriptor;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "never_zero must lie in the high bytes of gfortran's element size");

/* Contiguous copies of the sections of one call. */
struct copy;

/* The name of a call and the handle of its object go with an error. */
#pragma GCC visibility push(hidden)
/* Stores the datatype for an array with gaps. A bad count or datatype is left for the call itself to refuse. */
int fortran_select(const descriptor *array, int partitions, MPI_Count count, int datatype, MPI_Datatype *selected, const char *name, word object);
void fortran_forget(MPI_Datatype selected);
int fortran_refuse_gaps(const descriptor *array, const char *name, word object);
/* Refuses an array with gaps whose copy would be too short for count elements. */
int fortran_check_room(const descriptor *array, MPI_Count count, MPI_Datatype datatype, const char *name, word object);
/* Whether this rank is the root of a collective. */
bool fortran_is_root(int root, MPI_Comm comm);
/* Returns the address of a copy, which joins the list, or that of an array without gaps. */
void *fortran_copy(struct copy **list, const descriptor *array, bool written, bool asynchronous);
/* Stores the results and frees the copies: now if the request is null, and else when it completes. */
void fortran_end_copies(struct copy *list, MPI_Request request);
/* Returns a descriptor in room that gfortran's own calling convention can take. */
descriptor *fortran_to_gnu(const descriptor *array, descriptor *room);
#pragma GCC visibility pop

static inline bool is_scalar_or_vector(const descriptor *array) {
    const struct iso_descriptor *iso = &array->iso;
    const struct gnu_descriptor *gnu = &array->gnu;
    if (iso->never_zero) return iso->rank == 0 || (iso->rank == 1 && iso->dimensions[0].stride == (ptrdiff_t)iso->element);
    return gnu->rank == 0 || (gnu->rank == 1 && gnu->dimensions[0].stride == 1 && gnu->unit == (ptrdiff_t)gnu->element);
}

static inline void forget(MPI_Datatype *selected) {
    if (*selected) fortran_forget(*selected);
}

#define RETURN_ON_ERROR(call)         \
    do {                              \
        int refusal = call;           \
        if (refusal != MPI_SUCCESS) { \
            report(ierror, refusal);  \
            return;                   \
        }                             \
    } while (false)

/* Declares x_selected, which is null unless x has gaps. */
#define SELECT(x, partitions, count, datatype, name, object)           \
    __attribute__((cleanup(forget))) MPI_Datatype x##_selected = NULL; \
    if (!is_scalar_or_vector(x)) RETURN_ON_ERROR(fortran_select(x, partitions, *count, *datatype, &x##_selected, name, (word)object))
#define COUNT(x, count) (x##_selected ? 1 : *count)
#define ELEMENT(x, datatype) (x##_selected ? x##_selected : in_fDatatype(*datatype))

#define HOLDS(x, count, datatype, name, object) \
    if (!is_scalar_or_vector(x)) RETURN_ON_ERROR(fortran_check_room(x, count, datatype, name, (word)object))

#define CONTIGUOUS(x, name, object) RETURN_ON_ERROR(fortran_refuse_gaps(x, name, (word)object))
