//go:build (amd64 || arm64) && !race && !asan && !msan

/* The runtime reserves over a gigabyte, mostly for tables that cover the whole address
 * space, and maps a little of it. Here reservations are only pretended, in a range
 * so far from the kernel's own choices that it stays free. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "footprint.h"

#ifndef MAP_FIXED_NOREPLACE
#define MAP_FIXED_NOREPLACE 0x100000 /* a kernel without it takes the address as a hint */
#endif

#define GIB ((uintptr_t)1 << 30)
#define RANGE (1024 * GIB)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

/* The runtime reserves before it has threads, or under its heap's lock. */
static uintptr_t range, latest, unreserved;
static bool range_sought;

void navette_out_of_memory(uintptr_t wanted) {
    struct rlimit space, data;
    getrlimit(RLIMIT_AS, &space), getrlimit(RLIMIT_DATA, &data);
    dprintf(STDERR_FILENO, "navette: out of memory: cannot get %lu KiB more", (unsigned long)(wanted >> 10));
    if (space.rlim_cur != RLIM_INFINITY) dprintf(STDERR_FILENO, "; address space is limited to %lu KiB (ulimit -v)", (unsigned long)(space.rlim_cur >> 10));
    if (data.rlim_cur != RLIM_INFINITY) dprintf(STDERR_FILENO, "; data is limited to %lu KiB (ulimit -d)", (unsigned long)(data.rlim_cur >> 10));
    dprintf(STDERR_FILENO, "\n");
    _exit(1);
}

/* Returns where the kernel puts a page that is wanted at hint, or 0. */
static uintptr_t try_page(uintptr_t hint) {
    void *page = mmap((void *)hint, 1, PROT_NONE, ANONYMOUS, -1, 0);
    return page != MAP_FAILED && munmap(page, 1) == 0 ? (uintptr_t)page : 0;
}

/* The kernel fills the space from one point on, and terabytes lie between that and this
 * place. Valgrind starts low. It is 0 in a small address space, or one that a sanitizer has laid out. */
static uintptr_t place_range(void) {
    uintptr_t usual = try_page(0), place = (usual >> 44 ? usual : (uintptr_t)1 << 47) / 16 * 13 / GIB * GIB;
    return try_page(place) == place && try_page(place + RANGE) == place + RANGE ? place : 0;
}

/* The runtime takes no for an answer to a wish, and then asks for any place. From there on it wishes to grow upward. */
static uintptr_t pretend_to_reserve(uintptr_t wanted, uintptr_t length) {
    if (!wanted) wanted = latest = unreserved;
    if (wanted < latest || wanted - range > RANGE || length > range + RANGE - wanted) return EEXIST;
    if (wanted + length > unreserved) unreserved = wanted + length;
    return wanted;
}

/* As the runtime's own, this returns an address or errno. */
HIDDEN uintptr_t __wrap_x_cgo_mmap(void *wanted, uintptr_t length, int32_t access, int32_t flags, int32_t fd, uint32_t offset) {
    if (access == PROT_NONE && !(flags & MAP_FIXED)) {
        if (!range_sought) range = latest = unreserved = place_range(), range_sought = true;
        if (range && (wanted || length <= range + RANGE - unreserved)) return pretend_to_reserve((uintptr_t)wanted, length);
    }
    if (range && (uintptr_t)wanted - range < RANGE) flags = (flags & ~MAP_FIXED) | MAP_FIXED_NOREPLACE;
    void *memory = mmap(wanted, length, access, flags, fd, offset);
    if (memory == MAP_FAILED && errno == ENOMEM) navette_out_of_memory(length);
    return memory == MAP_FAILED ? (uintptr_t)errno : (uintptr_t)memory;
}
