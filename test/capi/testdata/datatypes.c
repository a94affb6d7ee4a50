#include "check.h"

#include <complex.h>
#include <stdbool.h>
#include <wchar.h>

/* Prints a type's measures and the ints that it selects, for comparison between libraries. */
static void describe(const char *name, MPI_Datatype type) {
    int from[64], to[64], bytes;
    MPI_Count lower, extent, true_lower, true_extent, lengths[4];
    int combiner;
    MPI_Type_commit(&type);
    MPI_Type_size(type, &bytes);
    MPI_Type_get_extent_c(type, &lower, &extent);
    MPI_Type_get_true_extent_x(type, &true_lower, &true_extent);
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner);
    for (int i = 0; i < 64; i++) from[i] = i;
    MPI_Sendrecv(from, 1, type, right, 0, to, bytes / sizeof(int), MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
    if (rank != 0) return;
    printf("%s: %ld+%ld, true %ld+%ld, combiner %d of %ld %ld %ld %ld:", name, (long)lower, (long)extent, (long)true_lower,
           (long)true_extent, combiner, (long)lengths[0], (long)lengths[1], (long)lengths[2], (long)lengths[3]);
    for (size_t i = 0; i < bytes / sizeof(int); i++) printf(" %d", to[i]);
    puts("");
}

#define MAKE(constructor, ...) (constructor(__VA_ARGS__, &type), describe(#constructor, type))
#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})

static void constructors(void) {
    MPI_Datatype type, two[] = {MPI_INT, MPI_2INT};
    int ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    MAKE(MPI_Type_dup, MPI_INT);
    MAKE(MPI_Type_contiguous, 3, MPI_INT);
    MAKE(MPI_Type_contiguous_c, 3, MPI_INT);
    MAKE(MPI_Type_vector, 3, 2, 5, MPI_INT);
    MAKE(MPI_Type_vector_c, 3, 2, 5, MPI_INT);
    MAKE(MPI_Type_create_hvector, 3, 1, 12, MPI_INT);
    MAKE(MPI_Type_indexed, 2, INTS(1, 3), INTS(9, 2), MPI_INT);
    MAKE(MPI_Type_indexed_c, 2, COUNTS(1, 3), COUNTS(9, 2), MPI_INT);
    MAKE(MPI_Type_create_hindexed, 2, INTS(1, 3), AINTS(40, 8), MPI_INT);
    MAKE(MPI_Type_create_indexed_block, 2, 2, INTS(7, 1), MPI_INT);
    MAKE(MPI_Type_create_hindexed_block_c, 2, 2, COUNTS(28, 4), MPI_INT);
    MAKE(MPI_Type_create_struct, 2, INTS(1, 2), AINTS(4, 16), two);
    MAKE(MPI_Type_create_struct_c, 2, COUNTS(1, 2), COUNTS(4, 16), two);
    MAKE(MPI_Type_create_resized, MPI_INT, -4, 20);
    MAKE(MPI_Type_create_subarray, 2, INTS(4, 6), INTS(2, 3), INTS(1, 2), MPI_ORDER_C, MPI_INT);
    MAKE(MPI_Type_create_subarray_c, 2, COUNTS(4, 6), COUNTS(2, 3), COUNTS(1, 2), MPI_ORDER_FORTRAN, MPI_INT);
    MAKE(MPI_Type_create_darray, 4, 3, 2, INTS(4, 8), ways, blocks, INTS(2, 2), MPI_ORDER_C, MPI_INT);
    MAKE(MPI_Type_create_darray_c, 4, 1, 2, COUNTS(4, 8), ways, blocks, INTS(2, 2), MPI_ORDER_FORTRAN, MPI_INT);
}

static void check_named(MPI_Datatype type, const char *name, size_t bytes) {
    char actual[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Aint lower, extent;
    MPI_Type_get_name(type, actual, &length);
    MPI_Type_get_extent(type, &lower, &extent);
    CHECK(strcmp(actual, name) == 0 && length == (int)strlen(name) && lower == 0 && extent == (MPI_Aint)bytes);
}

#define NAMED(type, c_type) check_named(type, #type, sizeof(c_type))

static void predefined(void) {
    MPI_Datatype type, again;
    NAMED(MPI_LONG_LONG_INT, long long), NAMED(MPI_C_COMPLEX, float complex);
    NAMED(MPI_LONG, long), NAMED(MPI_INT64_T, int64_t), NAMED(MPI_WCHAR, wchar_t), NAMED(MPI_C_BOOL, bool);
    NAMED(MPI_LONG_DOUBLE, long double), NAMED(MPI_C_LONG_DOUBLE_COMPLEX, long double complex), NAMED(MPI_AINT, MPI_Aint);
    NAMED(MPI_SHORT_INT, struct { short v; int i; }), NAMED(MPI_LONG_DOUBLE_INT, struct { long double v; int i; });
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_SHORT, &type);
    CHECK(type == MPI_DATATYPE_NULL);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &again);
    CHECK(type == again);
}

static void contents_outlive_their_parts(void) {
    MPI_Datatype inner, outer, parts[2];
    int ints[3], bytes;
    MPI_Aint addresses[2];
    MPI_Type_vector(2, 1, 3, MPI_INT, &inner);
    MPI_Type_create_struct(2, INTS(1, 2), AINTS(0, 64), (MPI_Datatype[]){inner, MPI_INT32_T}, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_contents(outer, 3, 2, 2, ints, addresses, parts);
    MPI_Type_free(&outer);
    MPI_Type_size(parts[0], &bytes);
    CHECK_INTS(ints, 2, 1, 2);
    CHECK(addresses[1] == 64 && bytes == 8 && parts[1] == MPI_INT32_T);
    MPI_Type_free(&parts[0]);
}

static void bottom(void) {
    static double global;
    int local = rank;
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Status status;
    MPI_Count elements;
    global = rank + 0.5;
    MPI_Get_address(&local, &addresses[0]);
    MPI_Get_address(&global, &addresses[1]);
    CHECK(MPI_Aint_add(addresses[0], MPI_Aint_diff(addresses[1], addresses[0])) == addresses[1]);
    MPI_Type_create_struct(2, INTS(1, 1), addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, type, right, 0, left, 0, WORLD, &status);
    MPI_Get_elements_c(&status, type, &elements);
    CHECK(local == left && global == left + 0.5 && elements == 2);
    MPI_Bcast(MPI_BOTTOM, 1, type, 2, WORLD);
    CHECK(local == 1 && global == 1.5);
    MPI_Type_free(&type);
}

static void packing(void) {
    unsigned char packed[64];
    int position = 0, room, number = 0x01020304;
    long double third = 1.0L / 3, back;
    MPI_Aint at = 0, external;
    MPI_Pack_size(1, MPI_LONG_DOUBLE, WORLD, &room);
    MPI_Pack(&third, 1, MPI_LONG_DOUBLE, packed, sizeof packed, &position, WORLD);
    CHECK(position > 0 && position <= room);
    MPI_Sendrecv(packed, position, MPI_PACKED, right, 0, &back, 1, MPI_LONG_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(back == third);
    MPI_Count large_position = 0;
    back = 0;
    MPI_Unpack_c(packed, position, &large_position, &back, 1, MPI_LONG_DOUBLE, WORLD);
    CHECK(back == third && large_position == position);
    MPI_Pack_external_size("external32", 3, MPI_LONG, &external);
    MPI_Pack_external("external32", &number, 1, MPI_INT, packed, sizeof packed, &at);
    CHECK(external == 12 && at == 4 && memcmp(packed, "\1\2\3\4", 4) == 0);
    at = number = 0;
    MPI_Unpack_external("external32", packed, 4, &at, &number, 1, MPI_INT);
    CHECK(number == 0x01020304);
}

static void counts_beyond_int(void) {
    const MPI_Count many = (MPI_Count)5 << 30;
    MPI_Datatype type;
    MPI_Status status;
    MPI_Count bytes, count;
    int narrow;
    MPI_Type_contiguous_c(many, MPI_SHORT, &type);
    MPI_Type_size_c(type, &bytes);
    MPI_Type_size(type, &narrow);
    CHECK(bytes == 2 * many && narrow == MPI_UNDEFINED);
    MPI_Status_set_elements_c(&status, MPI_SHORT, many);
    MPI_Get_count_c(&status, MPI_SHORT, &count);
    CHECK(count == many && count_of(&status, MPI_SHORT) == MPI_UNDEFINED && count_of(&status, type) == 1);
    MPI_Type_free(&type);
}

static void counts_of_predefined_types(void) {
    MPI_Status status;
    int bytes;
    MPI_Type_size(MPI_SHORT_INT, &bytes);
    CHECK(bytes == sizeof(short) + sizeof(int));
    MPI_Status_set_elements(&status, MPI_BYTE, 12);
    CHECK(count_of(&status, MPI_INT) == 3 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    MPI_Status_set_elements(&status, MPI_BYTE, 0);
    CHECK(count_of(&status, MPI_DOUBLE) == 0);
    MPI_Status_set_elements(&status, MPI_INT, 3 << 28);
    CHECK(count_of(&status, MPI_INT) == 3 << 28 && count_of(&status, MPI_BYTE) == MPI_UNDEFINED);
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(constructors);
    RUN(predefined);
    RUN(contents_outlive_their_parts);
    RUN(bottom);
    RUN(packing);
    RUN(counts_beyond_int);
    RUN(counts_of_predefined_types);
    return MPI_Finalize();
}
