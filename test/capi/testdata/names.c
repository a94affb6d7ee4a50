/* One rank. Errors that come from below the C interface speak of its calls and constants. */
#include "check.h"

static void says(int code, const char *name) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    puts(text);
    CHECK(strstr(text, name));
}

int main(void) {
    MPI_Win window;
    MPI_Comm made;
    MPI_File file;
    begin(MPI_THREAD_SINGLE);
    return_errors();
    says(MPI_Send(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), "or MPI_PROC_NULL");
    says(MPI_Cart_create(WORLD, 1, (int[]){0}, (int[]){0}, 0, &made), "MPI_Dims_create");
    says(MPI_File_open(WORLD, "no Root here", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), "no Root here");
    MPI_Win_create(&rank, sizeof rank, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    says(MPI_Put(&size, 1, MPI_INT, 0, 0, 1, MPI_INT, window), "MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
    says(MPI_Win_wait(window), "MPI_Win_wait needs an epoch opened by MPI_Win_post");
    MPI_Win_free(&window);
    return MPI_Finalize();
}
