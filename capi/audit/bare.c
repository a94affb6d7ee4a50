/* What libc would provide. */
#include "audit.h"

char **arguments, **environment;

__attribute__((constructor)) static void keep_vectors(int count, char **words, char **variables) {
    (void)count;
    arguments = words, environment = variables;
}

long kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
#elif defined __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
    return syscall(number, a, b, c, d, e, f); /* other processors pay for a libc */
#endif
}

int open_file(const char *path) {
    long file = kernel(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0, 0, 0);
    return file < 0 ? -1 : (int)file;
}

void close_file(int file) {
    if (file >= 0) kernel(SYS_close, file, 0, 0, 0, 0, 0);
}

bool read_at(int file, void *into, size_t size, size_t offset) {
    return file >= 0 && kernel(SYS_pread64, file, (long)into, (long)size, (long)offset, 0, 0) == (long)size;
}

const char *after(const char *text, const char *prefix) {
    for (; *prefix; text++, prefix++)
        if (*text != *prefix) return NULL;
    return text;
}

bool equal(const char *a, const char *b) {
    const char *rest = after(a, b);
    return rest && !*rest;
}

const char *base_name(const char *path) {
    for (const char *at = path; *at; at++)
        if (*at == '/') path = at + 1;
    return path;
}

const char *variable(const char *name) {
    const char *value = NULL;
    for (char **pair = environment; *pair && !value; pair++) value = after(*pair, name);
    return value;
}

char *join_parts(char *into, size_t room, const char *const *parts) {
    size_t used = 0;
    for (; *parts; parts++)
        for (const char *at = *parts; *at && used + 1 < room; at++) into[used++] = *at;
    into[used] = 0;
    return into;
}
