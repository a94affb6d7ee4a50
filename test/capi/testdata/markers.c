/* MPI_LB and MPI_UB, as the front ends of other ABIs pass them. On one rank. */
#include "check.h"

#define LB ((MPI_Datatype)0x2fe)
#define UB ((MPI_Datatype)0x2ff)

static const char *path;

static MPI_Datatype of_three(MPI_Datatype a, MPI_Aint at_a, MPI_Datatype b, MPI_Aint at_b, MPI_Datatype c, MPI_Aint at_c) {
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){at_a, at_b, at_c}, (MPI_Datatype[]){a, b, c}, &type);
    MPI_Type_commit(&type);
    return type;
}

static int measures(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper, int bytes) {
    MPI_Aint from, extent;
    int actual;
    MPI_Type_get_extent(type, &from, &extent);
    MPI_Type_size(type, &actual);
    return from == lower && from + extent == upper && actual == bytes;
}

static void bounds(void) {
    MPI_Datatype framed = of_three(LB, -3, MPI_INT, 0, UB, 6), twice, parts[3];
    CHECK(measures(LB, 0, 0, 0) && measures(UB, 0, 0, 0) && measures(framed, -3, 6, 4));
    MPI_Type_contiguous(2, framed, &twice);
    CHECK(measures(twice, -3, 15, 8));
    CHECK(measures(of_three(MPI_INT, -100, framed, 0, MPI_INT, 100), -3, 6, 12)); /* they are sticky */
    CHECK(measures(of_three(MPI_INT, 4, MPI_INT, 20, UB, 10), 4, 10, 8));
    CHECK(measures(of_three(MPI_INT, 0, MPI_INT, 20, LB, 2), 2, 26, 8)); /* padded to 24 */
    CHECK(measures(of_three(UB, 8, UB, 24, MPI_INT, 0), 0, 24, 4));
    MPI_Type_get_contents(framed, 4, 3, 3, (int[4]){0}, (MPI_Aint[3]){0}, parts);
    CHECK(parts[0] == LB && parts[1] == MPI_INT && parts[2] == UB);
    return_errors();
    FAILS(MPI_ERR_TYPE, MPI_Type_free(&parts[0]));
}

static void transfers(void) {
    MPI_Datatype second = of_three(LB, 0, MPI_INT, 4, UB, 8);
    int from[] = {1, 2, 3, 4}, to[4] = {0};
    MPI_Win window;
    MPI_Sendrecv(from, 2, second, 0, 0, to, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_INTS(to, 2, 4, 0, 0);
    CHECK(MPI_Sendrecv(from, 1, UB, 0, 0, to, 1, LB, 0, 0, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Win_create(to, sizeof to, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(from, 2, MPI_INT, 0, 0, 2, second, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    CHECK_INTS(to, 2, 5, 0, 2);
}

static void file_views(void) {
    for (int external = 0; external < 2; external++) {
        MPI_File file;
        MPI_Offset bytes;
        MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        MPI_File_set_view(file, 0, MPI_INT, of_three(LB, 0, MPI_INT, 4, UB, 12), external ? "external32" : "native", MPI_INFO_NULL);
        MPI_File_write(file, (int[]){1, 2}, 2, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_get_size(file, &bytes);
        CHECK(bytes == 20);
        MPI_File_close(&file);
    }
}

int main(int argc, char **argv) {
    path = argv[argc - 1];
    begin(MPI_THREAD_SINGLE);
    RUN(bounds), RUN(transfers), RUN(file_views);
    return MPI_Finalize();
}
