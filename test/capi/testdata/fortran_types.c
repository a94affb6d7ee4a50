/* Fortran's datatypes have the default sizes of gfortran and flang from the start. */
#include "check.h"

#include <complex.h>

typedef __int128 int128;

/* GIVES checks the result of a reduction, and that it survives external32 with the same size. */
#define GIVES(T, type, op, own, want)                                                   \
    do {                                                                                \
        T in = (own), out = 0, back = 0;                                                \
        char packed[32];                                                                \
        MPI_Aint at = 0, from = 0;                                                      \
        MPI_Allreduce(&in, &out, 1, type, op, WORLD);                                   \
        MPI_Pack_external("external32", &out, 1, type, packed, sizeof packed, &at);     \
        MPI_Unpack_external("external32", packed, at, &from, &back, 1, type);           \
        CHECK(out == (T)(want) && back == out && at == sizeof(T));                      \
    } while (0)

#define REAL(T, type)                         \
    GIVES(T, type, MPI_SUM, rank - 2, -2);    \
    GIVES(T, type, MPI_PROD, -rank - 1, 24);  \
    GIVES(T, type, MPI_MIN, 1 - rank, -2);    \
    GIVES(T, type, MPI_MAX, 1 - rank, 1)

#define INTEGER(T, type)                             \
    REAL(T, type);                                   \
    GIVES(T, type, MPI_BAND, ~(1 << rank), ~15);     \
    GIVES(T, type, MPI_BOR, 1 << rank, 15);          \
    GIVES(T, type, MPI_BXOR, 3 << rank, 17)

#define COMPLEX(T, type)                                \
    GIVES(T, type, MPI_SUM, rank + I, 6 + 4 * I);       \
    GIVES(T, type, MPI_PROD, rank + I, -10)

#define LOGICAL(T, type)                        \
    GIVES(T, type, MPI_LAND, rank > 0, 0);      \
    GIVES(T, type, MPI_LAND, 1, 1);             \
    GIVES(T, type, MPI_LOR, rank == 2, 1);      \
    GIVES(T, type, MPI_LXOR, rank > 0, 1)

#define PAIR(T, type)                                                    \
    do {                                                                 \
        T in[] = {rank % 2, 10 - rank}, out[2];                          \
        MPI_Allreduce(in, out, 1, type, MPI_MINLOC, WORLD);              \
        CHECK(out[0] == 0 && out[1] == 8);                               \
        MPI_Allreduce(in, out, 1, type, MPI_MAXLOC, WORLD);              \
        CHECK(out[0] == 1 && out[1] == 7);                               \
    } while (0)

static void reductions(void) {
    INTEGER(int32_t, MPI_INTEGER); INTEGER(int8_t, MPI_INTEGER1); INTEGER(int16_t, MPI_INTEGER2);
    INTEGER(int32_t, MPI_INTEGER4); INTEGER(int64_t, MPI_INTEGER8); INTEGER(int128, MPI_INTEGER16);
    REAL(float, MPI_REAL); REAL(double, MPI_DOUBLE_PRECISION);
    REAL(float, MPI_REAL4); REAL(double, MPI_REAL8); REAL(_Float128, MPI_REAL16);
    COMPLEX(float complex, MPI_COMPLEX); COMPLEX(double complex, MPI_DOUBLE_COMPLEX);
    COMPLEX(float complex, MPI_COMPLEX8); COMPLEX(double complex, MPI_COMPLEX16); COMPLEX(_Float128 complex, MPI_COMPLEX32);
    LOGICAL(int32_t, MPI_LOGICAL); LOGICAL(int8_t, MPI_LOGICAL1); LOGICAL(int16_t, MPI_LOGICAL2);
    LOGICAL(int32_t, MPI_LOGICAL4); LOGICAL(int64_t, MPI_LOGICAL8); LOGICAL(int128, MPI_LOGICAL16);
    PAIR(int32_t, MPI_2INTEGER); PAIR(float, MPI_2REAL); PAIR(double, MPI_2DOUBLE_PRECISION);
    GIVES(_Float128, MPI_REAL16, MPI_SUM, rank ? 1 : 0x1p-100, 3 + (_Float128)0x1p-100); /* more digits than an x87 has */
    GIVES(char, MPI_CHARACTER, MPI_MAX, 'a' + rank, 'd');
}

static void kinds(void) {
    MPI_Datatype type;
    MPI_Type_create_f90_integer(3, &type); INTEGER(int16_t, type);
    MPI_Type_create_f90_integer(38, &type); INTEGER(int128, type);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 38, &type); REAL(double, type);
    MPI_Type_create_f90_real(18, MPI_UNDEFINED, &type); REAL(long double, type);
    MPI_Type_create_f90_real(33, 4931, &type); REAL(_Float128, type);
    MPI_Type_create_f90_complex(6, 37, &type); COMPLEX(float complex, type);
    MPI_Type_create_f90_complex(30, MPI_UNDEFINED, &type); COMPLEX(_Float128 complex, type);
    CHECK(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 8, &type) == MPI_SUCCESS && type == MPI_INTEGER8);
    CHECK(MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, &type) == MPI_SUCCESS && type == MPI_REAL16);
    CHECK(MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 32, &type) == MPI_SUCCESS && type == MPI_COMPLEX32);
}

static int says(MPI_Info info, const char *key, const char *want) {
    char value[16];
    int found;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    return found && strcmp(value, want) == 0;
}

static void properties(void) {
    MPI_Info info;
    int32_t is_true = -1, is_false = -1;
    int is_set;
    MPI_Abi_get_fortran_booleans(4, &is_true, &is_false, &is_set);
    CHECK(is_set && is_true == 1 && is_false == 0);
    MPI_Abi_get_fortran_info(&info);
    CHECK(says(info, "mpi_logical_size", "4") && says(info, "mpi_integer_size", "4") && says(info, "mpi_real_size", "4"));
    CHECK(says(info, "mpi_double_precision_size", "8") && says(info, "mpi_complex32_supported", "true"));
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(reductions), RUN(kinds), RUN(properties);
    return MPI_Finalize();
}
