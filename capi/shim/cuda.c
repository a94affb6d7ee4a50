/* Notices the CUDA driver whenever the program loads it, and tells device memory from the host's.
 *
 * The dynamic loader counts the libraries that it has ever loaded. While that count is the one at which
 * a search found no driver, there is none, and comparing the two is all that a call pays. */
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "../core/cuda.h"

static const uint64_t never_seen = UINT64_MAX;
struct navette_watch navette_watch = {.loads = &never_seen};

static void *driver;
static cuda_get_attributes *get_attributes;

struct search {
    uint64_t loads;
    bool found;
    char name[PATH_MAX];
};

static int visit(struct dl_phdr_info *library, size_t size, void *argument) {
    struct search *search = argument;
    const char *slash = strrchr(library->dlpi_name, '/');
    (void)size;
    search->loads = library->dlpi_adds;
    snprintf(search->name, sizeof search->name, "%s", library->dlpi_name);
    return search->found = strncmp(slash ? slash + 1 : library->dlpi_name, "libcuda.so", strlen("libcuda.so")) == 0;
}

static void adopt(void *library) {
    cuda_get_attributes *function = library ? (cuda_get_attributes *)dlsym(library, "cuPointerGetAttributes") : NULL;
    if (!function) return;
    STORE(driver, library);
    STORE(get_attributes, function);
    STORE(navette_watch.loads, &never_seen);
}

__attribute__((noinline)) static void look(void) {
    struct search search = {0};
    dl_iterate_phdr(visit, &search);
    if (search.found) adopt(dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD));
    if (!LOAD(get_attributes)) STORE(navette_watch.seen, search.loads);
}

enum { MOST_WORDS = 2048 };

struct candidates {
    const uint64_t *words;
    size_t count;
    bool struck[MOST_WORDS];
    uint64_t loads;
};

/* The loader's lock is held here, so its count stands still. */
static int strike_others(struct dl_phdr_info *library, size_t size, void *argument) {
    struct candidates *candidates = argument;
    (void)size;
    candidates->loads = library->dlpi_adds;
    for (size_t i = 0; i < candidates->count; i++) candidates->struck[i] |= LOAD(candidates->words[i]) != library->dlpi_adds;
    return true;
}

/* Asking for the count takes a lock, so it is read where glibc keeps it. That place is not published. It is the
 * one word of the loader's state that agrees with the answer before, while and after an empty library is loaded. */
static const uint64_t *find_count_of_loads(void) {
    struct candidates candidates = {.words = dlsym(RTLD_DEFAULT, "_rtld_global")};
    const ElfW(Sym) *symbol;
    if (!candidates.words || !dladdr1(candidates.words, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return NULL;
    candidates.count = MIN(symbol->st_size / sizeof *candidates.words, MOST_WORDS);

    char path[PATH_MAX];
    navette_path(path, "navette/empty.so");
    dl_iterate_phdr(strike_others, &candidates);
    uint64_t before = candidates.loads;
    void *empty = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!empty) return NULL;
    dl_iterate_phdr(strike_others, &candidates);
    dlclose(empty);
    dl_iterate_phdr(strike_others, &candidates);

    const bool *first = memchr(candidates.struck, false, candidates.count), *last = memrchr(candidates.struck, false, candidates.count);
    return candidates.loads > before && first && first == last ? &candidates.words[first - candidates.struck] : NULL;
}

void navette_watch_loads(void) {
    const uint64_t *loads = find_count_of_loads();
    if (!loads) return; /* each call will ask */
    __atomic_store_n(&navette_watch.loads, loads, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&driver, __ATOMIC_SEQ_CST)) STORE(navette_watch.loads, &never_seen); /* it has been found already */
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(uint64_t *)loads = library->dlpi_adds;
    return true;
}

void *navette_loaded_driver(void) {
    if (!LOAD(get_attributes)) {
        uint64_t loads = 0;
        dl_iterate_phdr(count_loads, &loads);
        if (loads != LOAD(navette_watch.seen)) look();
    }
    return LOAD(get_attributes) ? driver : NULL;
}

/* A driver that has not been initialized fails, and has no memory yet. */
bool navette_on_device(uintptr_t address) {
    static const int attributes[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_IS_MANAGED};
    unsigned type = 0, managed = 0;
    if (!navette_loaded_driver() || get_attributes(2, attributes, (void *[]){&type, &managed}, address) != 0) return false;
    return type == CUDA_MEMORY_DEVICE || managed;
}

/* Programs ask before their first call of CUDA. They may yet fork or choose their devices, so the driver is not initialized. */
bool navette_supports_cuda(void) {
    if (!navette_loaded_driver()) adopt(dlopen("libcuda.so.1", RTLD_LAZY));
    int version = 0, (*get_version)(int *) = navette_loaded_driver() ? (int (*)(int *))dlsym(driver, "cuDriverGetVersion") : NULL;
    return get_version && get_version(&version) == 0 && version >= CUDA_OLDEST_VERSION;
}
