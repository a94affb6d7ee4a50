/* Fortran's strings have a length and are padded with blanks. These are the calls that have more to convert than that. */
#include "fortran.h"

void *fortran_allocate(size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory) navette_refuse("out of memory ", "for a copy of a Fortran argument");
    return memory;
}

char *fortran_to_string(const char *text, int length, bool trimmed) {
    while (length > 0 && text[length - 1] == ' ') length--;
    while (trimmed && length > 0 && *text == ' ') text++, length--;
    size_t size = length > 0 ? (size_t)length : 0;
    char *string = memcpy(fortran_allocate(size + 1), text, size);
    string[size] = 0;
    return string;
}

int fortran_from_string(char *text, int length, const char *string) {
    size_t room = length > 0 ? (size_t)length : 0, used = strnlen(string, room);
    memcpy(text, string, used);
    memset(text + used, ' ', room - used);
    return (int)used;
}

/* Room for C's form of x, of which the program says that it holds so many characters. A negative number is left for the core to refuse. */
#define ROOM(x, stated)                                               \
    int x##_most = stated < x##_length ? stated : x##_length;         \
    __attribute__((cleanup(free_string))) char *x##_ = fortran_allocate(x##_most > 0 ? (size_t)x##_most + 1 : 1)

FORTRAN(mpi_info_get, void, (int *info, char *key, int *valuelen, char *value, int *flag, int *ierror, int key_length, int value_length)) {
    STRING(key, true);
    ROOM(value, *valuelen);
    int code = call_Info_get(in_fInfo(*info), key_, value_most, value_, flag);
    if (code == MPI_SUCCESS && *flag) fortran_from_string(value, value_length, value_);
    report(ierror, code);
}

/* In the next two calls C counts the terminator, and a size of zero asks for the size alone. */

FORTRAN(mpi_info_get_string, void, (int *info, char *key, int *buflen, char *value, int *flag, int *ierror, int key_length, int value_length)) {
    STRING(key, true);
    ROOM(value, *buflen);
    int size = value_most + (value_most > 0), code = call_Info_get_string(in_fInfo(*info), key_, &size, value_, flag);
    if (code == MPI_SUCCESS && *flag) {
        if (value_most > 0) fortran_from_string(value, value_length, value_);
        *buflen = size - 1;
    }
    report(ierror, code);
}

FORTRAN(mpi_session_get_nth_pset, void, (int *session, int *info, int *n, int *pset_len, char *name, int *ierror, int name_length)) {
    ROOM(name, *pset_len);
    int size = name_most + (name_most > 0), code = call_Session_get_nth_pset(in_fSession(*session), in_fInfo(*info), *n, &size, name_);
    if (code == MPI_SUCCESS) {
        if (name_most > 0) fortran_from_string(name, name_length, name_);
        *pset_len = size - 1;
    }
    report(ierror, code);
}
