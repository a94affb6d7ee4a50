/* Notices the CUDA driver whenever the program loads it, and tells device memory from the host's.
 *
 * The dynamic loader appends each library to a list. So while the link from the last known library
 * is null, there is no driver, and testing that word is all that a call pays. That library must never
 * be unloaded, so it is one of ours. Once the program has loaded others, each call asks the loader
 * for its count of loads, and looks for the driver if that has changed. */
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "../core/cuda.h"

static const void *const always = &always;
const void *const *navette_watch = &always;

static void *driver;
static cuda_get_attributes *get_attributes;
static unsigned long long loads_seen;

struct search {
    unsigned long long loads;
    bool found;
    char name[PATH_MAX]; /* of the driver, or else of the last library */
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
    STORE(navette_watch, &always);
}

static void look(struct search *search) {
    dl_iterate_phdr(visit, search);
    if (search->found) adopt(dlopen(search->name, RTLD_LAZY | RTLD_NOLOAD));
    STORE(loads_seen, search->loads);
}

void navette_overlook_loads(void) {
    struct search search = {0};
    struct link_map *last;
    look(&search);
    if (navette_state.services.show_access) return; /* opening a dependency makes glibc lose a block, which a memory checker would report */
    void *library = search.found || !LOAD(*LOAD(navette_watch)) ? NULL : dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &last) != 0) return;
    __atomic_store_n(&navette_watch, (const void *const *)&last->l_next, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&driver, __ATOMIC_SEQ_CST)) STORE(navette_watch, &always); /* another thread has found it meanwhile */
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return true;
}

__attribute__((noinline)) static void look_again(void) { look(&(struct search){0}); }

void *navette_loaded_driver(void) {
    if (!LOAD(get_attributes)) {
        unsigned long long loads = 0;
        dl_iterate_phdr(count_loads, &loads);
        if (loads != LOAD(loads_seen)) look_again();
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
