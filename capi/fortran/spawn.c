/* The commands and arguments of a spawn, which only its root need have set. */
#include "fortran.h"

static bool is_blank(const char *text, int length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    return length <= 0;
}

/* Converts count strings that lie stride strings apart, and adds a null. */
static char **to_list(const char *first, int length, size_t stride, size_t count) {
    char **list = fortran_allocate((count + 1) * sizeof *list);
    for (size_t i = 0; i < count; i++) list[i] = fortran_to_string(first + i * stride * (size_t)length, length, true);
    list[count] = NULL;
    return list;
}

/* The arguments of a command end with a blank one. */
static char **to_argv(const char *first, int length, size_t stride) {
    size_t count = 0;
    while (!is_blank(first + count * stride * (size_t)length, length)) count++;
    return to_list(first, length, stride, count);
}

static void free_list(char **list) {
    for (char **each = list; each && *each; each++) free(*each);
    free(list);
}

static int *in_errcodes(int *errcodes) { return IS_SENTINEL(errcodes_ignore, errcodes) ? MPI_ERRCODES_IGNORE : errcodes; }

FORTRAN(mpi_comm_spawn, void,
        (char *command, char *argv, int *maxprocs, int *info, int *root, int *comm, int *intercomm, int *errcodes, int *ierror, int command_length,
         int argv_length)) {
    bool is_root = shape_of(in_fComm(*comm)).rank == *root;
    char **argv_ = is_root && !IS_SENTINEL(argv_null, argv) ? to_argv(argv, argv_length, 1) : MPI_ARGV_NULL;
    STRING(command, true);
    RESULT(MPI_Comm, intercomm);
    int code = call_Comm_spawn(command_, argv_, *maxprocs, in_fInfo(*info), in_rank(*root), in_fComm(*comm), &intercomm_, in_errcodes(errcodes));
    STORE_VARIABLE(fComm, intercomm);
    free_list(argv_);
    report(ierror, code);
}

FORTRAN(mpi_comm_spawn_multiple, void,
        (int *count, char *commands, char *argvs, int *maxprocs, int *infos, int *root, int *comm, int *intercomm, int *errcodes, int *ierror,
         int commands_length, int argvs_length)) {
    size_t n = shape_of(in_fComm(*comm)).rank == *root && *count > 0 ? (size_t)*count : 0;
    char **commands_ = to_list(commands, commands_length, 1, n);
    char ***argvs_ = IS_SENTINEL(argvs_null, argvs) ? MPI_ARGVS_NULL : fortran_allocate(n * sizeof *argvs_);
    for (size_t i = 0; argvs_ && i < n; i++) argvs_[i] = to_argv(argvs + i * (size_t)argvs_length, argvs_length, n);
    IN_ARRAY(fInfo, MPI_Info, infos, (MPI_Count)n);
    RESULT(MPI_Comm, intercomm);
    int code = call_Comm_spawn_multiple(*count, commands_, argvs_, maxprocs, infos_, in_rank(*root), in_fComm(*comm), &intercomm_, in_errcodes(errcodes));
    STORE_VARIABLE(fComm, intercomm);
    RELEASE(infos);
    for (size_t i = 0; argvs_ && i < n; i++) free_list(argvs_[i]);
    free(argvs_);
    free_list(commands_);
    report(ierror, code);
}
