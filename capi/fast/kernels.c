#include "kernels.h"

#include "handles.h"

#define KERNEL(name, type, result)                                                            \
    static void name##_##type(void *into, const void *left, const void *right, int64_t count) { \
        for (size_t at = 0; at < (size_t)count * sizeof(type); at += sizeof(type)) {          \
            type a, b;                                                                        \
            memcpy(&a, (const char *)left + at, sizeof a);                                    \
            memcpy(&b, (const char *)right + at, sizeof b);                                   \
            a = (type)(result);                                                               \
            memcpy((char *)into + at, &a, sizeof a);                                          \
        }                                                                                     \
    }

#define ARITHMETIC(type) KERNEL(sum, type, a + b) KERNEL(prod, type, a * b)
#define ORDER(type) KERNEL(min, type, a < b ? a : b) KERNEL(max, type, a > b ? a : b)
#define BITS(type) KERNEL(band, type, a & b) KERNEL(bor, type, a | b) KERNEL(bxor, type, a ^ b) \
    KERNEL(land, type, a && b) KERNEL(lor, type, a || b)

/* A NaN wins, and -0 is below +0. */
#define REAL_ORDER(type)                                                         \
    KERNEL(min, type, a != a || a < b || (a == b && __builtin_signbit(a)) ? a : b) \
    KERNEL(max, type, a != a || a > b || (a == b && !__builtin_signbit(a)) ? a : b)

/* Signed integers wrap round as unsigned ones do. */
ARITHMETIC(uint32_t) ORDER(uint32_t) BITS(uint32_t) ORDER(int32_t)
ARITHMETIC(uint64_t) ORDER(uint64_t) BITS(uint64_t) ORDER(int64_t)
ARITHMETIC(float) REAL_ORDER(float)
ARITHMETIC(double) REAL_ORDER(double)

struct kernels {
    kernel *sum, *prod, *min, *max, *band, *bor, *bxor, *land, *lor;
};

#define OF_REAL(type) {sum_##type, prod_##type, min_##type, max_##type, NULL, NULL, NULL, NULL, NULL}
#define OF_INTEGER(type, bits) {sum_##bits, prod_##bits, min_##type, max_##type, band_##bits, bor_##bits, bxor_##bits, land_##bits, lor_##bits}

static const struct kernels by_kind[ELEMENT_KINDS] = {
    [ELEMENT_INT32] = OF_INTEGER(int32_t, uint32_t), [ELEMENT_UINT32] = OF_INTEGER(uint32_t, uint32_t),
    [ELEMENT_INT64] = OF_INTEGER(int64_t, uint64_t), [ELEMENT_UINT64] = OF_INTEGER(uint64_t, uint64_t),
    [ELEMENT_FLOAT32] = OF_REAL(float), [ELEMENT_FLOAT64] = OF_REAL(double)};

kernel *find_kernel(MPI_Op op, MPI_Datatype datatype) {
    const struct bind_Datatype *found = (uintptr_t)datatype < NAVETTE_PREDEFINED ? find_object(root()->datatypes, datatype) : NULL;
    if (!found || found->Type->elements != 1) return NULL;
    const struct kernels *k = &by_kind[found->Type->kind];
    return op == MPI_SUM ? k->sum : op == MPI_MAX ? k->max : op == MPI_MIN ? k->min : op == MPI_PROD ? k->prod
         : op == MPI_LOR ? k->lor : op == MPI_LAND ? k->land : op == MPI_BOR ? k->bor : op == MPI_BAND ? k->band : op == MPI_BXOR ? k->bxor : NULL;
}
