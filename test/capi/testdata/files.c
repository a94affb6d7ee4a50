/* Files, in a directory that rank 0 makes. With an argument it also checks what MPICH does not pass. */
#include "check.h"
#include <unistd.h>

static char directory[] = "/tmp/files-XXXXXX", path[64];

static MPI_File scratch(void) {
    MPI_File file;
    CHECK(MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    return file;
}

static void settle(MPI_File file) { MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file); }

static void interleaved_views(void) {
    MPI_File file = scratch();
    MPI_Datatype tile, etype, filetype;
    MPI_Type_create_resized(MPI_INT, 0, RANKS * sizeof(int), &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, rank * sizeof(int), MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    int mine[3] = {rank, 4 + rank, 8 + rank}, all[20];
    MPI_Status status;
    MPI_Request request;
    MPI_File_write_all(file, mine, 1, MPI_INT, &status);
    MPI_File_write_all_begin(file, mine + 1, 1, MPI_INT);
    MPI_File_write_all_end(file, mine + 1, &status);
    MPI_File_iwrite_at_all(file, 2, mine + 2, 1, MPI_INT, &request);
    MPI_Wait(&request, &status);
    CHECK(count_of(&status, MPI_INT) == 1);
    MPI_Offset position, offset;
    MPI_File_get_position(file, &position);
    MPI_File_get_byte_offset(file, position, &offset);
    CHECK(position == 2 && offset == 4 * (8 + rank));
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_File_get_view(file, &offset, &etype, &filetype, datarep);
    CHECK(offset == 4 * rank && strcmp(datarep, "native") == 0 && MPI_Type_free(&filetype) == MPI_SUCCESS);
    settle(file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read(file, all, 20, MPI_INT, &status);
    CHECK(count_of(&status, MPI_INT) == 12);
    CHECK_INTS(all, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
    MPI_File_seek_shared(file, -4, MPI_SEEK_END);
    MPI_File_read_ordered(file, all, 1, MPI_INT, &status);
    CHECK(all[0] == 8 + rank);
    CHECK(MPI_File_close(&file) == MPI_SUCCESS && file == MPI_FILE_NULL);
}

static int handled;

static void count_error(MPI_File *file, int *code, ...) { handled += *file != MPI_FILE_NULL && class_of(*code) == MPI_ERR_ARG; }

static void handlers_are_inherited(void) {
    MPI_File file;
    FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_open(WORLD, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    MPI_Errhandler handler;
    MPI_File_create_errhandler(count_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    file = scratch();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File_seek(file, -1, MPI_SEEK_SET);
    CHECK(handled == 1);
    MPI_File_close(&file);
}

/* "short" stores an int in two bytes. */
static int short_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    *extent = *(int *)state;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state) {
    for (int i = 0; i < count; i++)
        ((short *)stored)[i] = (short)((int *)user)[position + i];
    return type == MPI_INT && state ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int widen(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state) {
    for (int i = 0; i < count; i++)
        ((int *)user)[position + i] = ((short *)stored)[i];
    return type == MPI_INT && state ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static MPI_Aint extent_in(MPI_File file, MPI_Datatype type) {
    MPI_Aint extent = -1;
    MPI_File_get_type_extent(file, type, &extent);
    return extent;
}

static void representations(void) {
    static int two = 2;
    CHECK(MPI_Register_datarep("short", widen, narrow, short_extent, &two) == MPI_SUCCESS);
    FAILS(MPI_ERR_DUP_DATAREP, MPI_Register_datarep("native", widen, narrow, short_extent, &two));
    MPI_File file = scratch();
    FAILS(MPI_ERR_UNSUPPORTED_DATAREP, MPI_File_set_view(file, 0, MPI_INT, MPI_INT, rank ? "short" : "long", MPI_INFO_NULL));
    MPI_Datatype in_elements, in_bytes;
    MPI_Type_vector(2, 1, RANKS, MPI_INT, &in_elements);
    MPI_Type_create_hvector(2, 1, 16, MPI_INT, &in_bytes);
    MPI_Type_commit(&in_elements);
    MPI_File_set_view(file, 2 * rank, MPI_INT, in_elements, "short", MPI_INFO_NULL);
    CHECK(extent_in(file, in_elements) == 10 && extent_in(file, in_bytes) == 18);
    int all[10] = {rank, 4 + rank, [8] = -1};
    MPI_Status status;
    MPI_File_write_all(file, all, 2, MPI_INT, &status);
    FAILS(MPI_ERR_CONVERSION, MPI_File_write(file, all, 1, MPI_FLOAT, &status));
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "short", MPI_INFO_NULL);
    MPI_File_read_all(file, all, 10, MPI_INT, &status);
    CHECK(count_of(&status, MPI_INT) == 8);
    CHECK_INTS(all, 0, 1, 2, 3, 4, 5, 6, 7, -1);

    long value = 0;
    MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
    MPI_File_read_at_all(file, 1, &value, 1, MPI_LONG, &status);
    CHECK(extent_in(file, MPI_LONG) == 4 && value == 0x02000300 && count_of(&status, MPI_LONG) == 1);

    long double third = 1.0L / 3, raw = 0;
    MPI_File_set_view(file, rank * sizeof raw, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_write(file, &third, 1, MPI_LONG_DOUBLE, &status);
    MPI_File_read_at(file, 0, &raw, sizeof raw, MPI_BYTE, &status);
    CHECK(raw == third);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    (void)argv;
    begin(MPI_THREAD_SINGLE);
    CHECK(rank != 0 || mkdtemp(directory));
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, WORLD);
    snprintf(path, sizeof path, "%s/data", directory);
    RUN(interleaved_views);
    if (argc > 1) {
        RUN(handlers_are_inherited);
        RUN(representations);
    }
    CHECK(rank != 0 || rmdir(directory) == 0);
    return MPI_Finalize();
}
