/* Starts a program again, before any of its code has run. */
#include "audit.h"

#include <sys/mman.h>

enum { TEXT = 6 << 20 }; /* the most that Linux allows for arguments, variables and their pointers */

/* Returns their number. They are the kernel's copy, since the loader drops its own when it is the command. */
static size_t read_arguments(const char **words, char *text) {
    int file = open_file("/proc/self/cmdline");
    long size = 0, more;
    size_t count = 0;
    while ((more = kernel(SYS_read, file, (long)text + size, TEXT - size, 0, 0, 0)) > 0) size += more;
    close_file(file);
    for (long at = 0; at < size; at++)
        if (at == 0 || !text[at - 1]) words[count++] = text + at;
    return count;
}

static bool same_name(const char *pair, const char *other) {
    while (*pair == *other && *pair != '=') pair++, other++;
    return *pair == *other;
}

void start_again(const char *option, const char *assignment) {
    static char program[PATH_MAX];
    long memory = kernel(SYS_mmap, 0, 3 * TEXT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0) return;
    const char **variables = (const char **)memory, **words = (const char **)(memory + TEXT), **next = variables;
    for (char **pair = environment; *pair; pair++)
        if (!assignment || !same_name(assignment, *pair)) *next++ = *pair;
    *next = assignment;

    size_t at = read_arguments(words, (char *)memory + 2 * TEXT);
    if (at > 0 && option) {
        for (char **own = arguments + 1; *own; own++, at--) words[at] = words[at - 1];
        words[at] = option;
    }
    if (at > 0 && kernel(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1, 0, 0) > 0)
        kernel(SYS_execve, (long)program, (long)words, (long)variables, 0, 0, 0);
    kernel(SYS_munmap, memory, 3 * TEXT, 0, 0, 0, 0);
}
