/* Under any auditor, glibc sizes the static thread-local storage before it has seen
 * the program's libraries. They must then fit into the spare room that is meant for
 * dlopen, and jemalloc or ThreadSanitizer do not. Only a tunable enlarges that room.
 * So such a program, none of whose code has run yet, starts again. */
#include "audit.h"

#include <sys/mman.h>

#if defined __x86_64__
#define STATIC_ACCESS R_X86_64_TPOFF64
#elif defined __aarch64__
#define STATIC_ACCESS R_AARCH64_TLS_TPREL
#elif defined __powerpc64__
#define STATIC_ACCESS R_PPC64_TPREL64
#elif defined __riscv
#define STATIC_ACCESS R_RISCV_TLS_TPREL64
#elif defined __s390x__
#define STATIC_ACCESS R_390_TLS_TPOFF
#else
#define STATIC_ACCESS R_LARCH_TLS_TPREL64
#endif

#define TUNABLES "GLIBC_TUNABLES="
#define SPARE_ROOM "glibc.rtld.optional_static_tls="

/* The tunable's default. The first libraries may take as much: most of it comes back
 * as the room that glibc adds for an auditor's own libc, which this one lacks. */
enum { DEFAULT_SPARE = 512 };

/* Tells whether an object addresses thread-local variables from the thread pointer: its own, or else those of others. */
static bool accesses_statically(const struct link_map *object, bool own) {
    const ElfW(Rela) *relocations = NULL;
    const ElfW(Sym) *symbols = NULL;
    size_t count = 0, relative = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        ElfW(Addr) value = entry->d_un.d_ptr, address = value < object->l_addr ? value + object->l_addr : value;
        if (entry->d_tag == DT_RELA) relocations = (const void *)address;
        if (entry->d_tag == DT_SYMTAB) symbols = (const void *)address;
        if (entry->d_tag == DT_RELASZ) count = value / sizeof *relocations;
        if (entry->d_tag == DT_RELACOUNT) relative = value;
    }
    for (size_t i = relative; i < count; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (ELF64_R_TYPE(relocations[i].r_info) == STATIC_ACCESS && own == (!symbol || symbols[symbol].st_shndx != SHN_UNDEF)) return true;
    }
    return false;
}

static size_t spare_room(void) {
    size_t room = DEFAULT_SPARE;
    for (const char *at = variable(TUNABLES), *digit; at && *at; at++)
        if ((digit = after(at, SPARE_ROOM)))
            for (room = 0; *digit >= '0' && *digit <= '9'; digit++) room = room * 10 + (size_t)(*digit - '0');
    return room;
}

/* The kernel's copy, since the loader drops its own arguments when it is the command. */
static char **read_arguments(char **words, char *text, size_t room) {
    int file = open_file("/proc/self/cmdline");
    long size = 0, more, count = 0;
    while ((more = kernel(SYS_read, file, (long)text + size, (long)room - size, 0, 0, 0)) > 0) size += more;
    close_file(file);
    for (long at = 0; at < size; at++)
        if (at == 0 || !text[at - 1]) words[count++] = text + at;
    return count > 0 ? words : NULL;
}

/* If this returns, the loader says what does not fit. */
static void start_again(size_t room) {
    enum { TEXT = 6 << 20 }; /* the most that Linux allows for arguments, variables and their pointers */
    static char tunables[PATH_MAX], program[PATH_MAX];
    char number[24], *digits = number + sizeof number;
    for (*--digits = 0; room; room /= 10) *--digits = (char)('0' + room % 10);
    const char *others = variable(TUNABLES);
    JOIN(tunables, TUNABLES, others ? others : "", others ? ":" : "", SPARE_ROOM, digits);

    long memory = kernel(SYS_mmap, 0, 2 * TEXT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0) return;
    char **variables = (char **)memory, **next = variables;
    for (char **pair = environment; *pair; pair++)
        if (!after(*pair, TUNABLES)) *next++ = *pair;
    *next = tunables;
    char **words = read_arguments(next + 2, (char *)memory + TEXT, TEXT);
    if (words && kernel(SYS_readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)program, sizeof program - 1, 0, 0) > 0)
        kernel(SYS_execve, (long)program, (long)words, (long)variables, 0, 0, 0);
    kernel(SYS_munmap, memory, 2 * TEXT, 0, 0, 0, 0);
}

void reserve_static_tls(const struct link_map *object) {
    static bool any_may_be_static, under_valgrind;
    static size_t needed;
    if (!object->l_prev) { /* the program, whose own storage is provided for */
        any_may_be_static = accesses_statically(object, false);
        return;
    }
    under_valgrind = under_valgrind || after(base_name(object->l_name), "vgpreload_"); /* which an exec would escape */
    if (!any_may_be_static && !accesses_statically(object, true)) return;
    needed += read_tls_size(object->l_name);
    if (needed > spare_room() && !under_valgrind) start_again(needed + DEFAULT_SPARE);
}
