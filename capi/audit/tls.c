/* Under any auditor, glibc sizes the static thread-local storage before it has seen
 * the program's libraries. They must then fit into the spare room that is meant for
 * dlopen, and jemalloc or ThreadSanitizer do not. Only a tunable enlarges that room.
 * So such a program, none of whose code has run yet, starts again. */
#include "audit.h"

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

/* If this returns, the loader says what does not fit. */
static void start_with_room(size_t room) {
    static char tunables[PATH_MAX];
    char number[24], *digits = number + sizeof number;
    for (*--digits = 0; room; room /= 10) *--digits = (char)('0' + room % 10);
    const char *others = variable(TUNABLES);
    start_again(NULL, JOIN(tunables, TUNABLES, others ? others : "", others ? ":" : "", SPARE_ROOM, digits));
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
    if (needed > spare_room() && !under_valgrind) start_with_room(needed + DEFAULT_SPARE);
}
