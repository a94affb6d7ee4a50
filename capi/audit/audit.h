/* The module that LD_AUDIT names, so that a program built for another MPI loads
 * Navette: see rtld-audit(7). The loader puts it into every process under a rank,
 * in a namespace of its own, where a second libc would cost time and thread-local
 * storage. So it calls the kernel directly. */
#ifndef NAVETTE_AUDIT_H
#define NAVETTE_AUDIT_H

#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)
/* bare.c */
/* The process's first arguments and variables. They are read only at its start. */
extern char **arguments, **environment;
/* A system call; the result is negative if it has failed. */
long kernel(long number, long a, long b, long c, long d, long e, long f);
/* Returns -1 if the file cannot be read. */
int open_file(const char *path);
void close_file(int file);
bool read_at(int file, void *into, size_t size, size_t offset);
/* Returns what follows prefix in text, or NULL. */
const char *after(const char *text, const char *prefix);
bool equal(const char *a, const char *b);
const char *base_name(const char *path);
/* Returns the value of a variable whose name is given with its "=", or NULL. */
const char *variable(const char *name);
/* Writes the parts, which end with NULL, one after another, as far as there is room. */
char *join_parts(char *into, size_t room, const char *const *parts);
#define JOIN(array, ...) join_parts(array, sizeof array, (const char *const[]){__VA_ARGS__, NULL})

/* elf.c */
/* Returns false if there is no library of this machine's word size at path, or it has no soname. */
bool read_soname(const char *path, char soname[NAME_MAX + 1]);
/* Returns the bytes that a file's thread-local storage may take, with their alignment. */
size_t read_tls_size(const char *path);

/* sonames.c */
/* Its files are named from lib/navette. */
struct abi {
    const char *name;
    const char *library;
    const char *alias; /* an empty library that needs that one */
    const char *fortran; /* what stands in for its Fortran libraries */
};
/* Tells whether a file's name can lead to an MPI library. */
bool may_be_mpi(const char *file);
/* Returns false if a soname is none of an MPI library. *abi is NULL if Navette lacks its ABI. */
bool find_abi(const char *soname, const struct abi **abi);
/* Tells whether one of those sonames is that of a Fortran library. */
bool is_fortran(const char *soname);
/* Returns the ABI whose library this is, or NULL. */
const struct abi *abi_of_library(const char *library);

/* restart.c */
/* Adds a first argument or sets a variable, unless NULL. It returns only if it fails. */
void start_again(const char *option, const char *assignment);

/* tls.c */
/* Called for each object that a program starts with. It may start the program again. */
void reserve_static_tls(const struct link_map *object);
#pragma GCC visibility pop

#endif
