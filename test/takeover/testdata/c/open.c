/* Opens each argument, as an interpreter opens its modules, and prints why it
 * could not, or else the file that holds MPI_Init. It runs any main that it finds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        Dl_info holder;
        void *library = dlopen(words[i], RTLD_NOW);
        if (!library) {
            printf("failed: %s\n", dlerror());
            continue;
        }
        if (dladdr(dlsym(library, "MPI_Init"), &holder)) printf("opened: %s\n", holder.dli_fname);
        int (*run)(int, char **) = dlsym(library, "main");
        if (run && run(1, words)) return 1;
    }
    return 0;
}
