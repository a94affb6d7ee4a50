/* A libpmix in which rank 1 disconnects only after the others have begun their next program, and outstays the second
 * for which the server holds its events back. With UNNOTED set, the server does not learn that it has finalized. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int PMIx_Finalize(const void *info, size_t infos) {
    if (atoi(getenv("PMIX_RANK")) == 1) {
        usleep(1200000);
        if (getenv("UNNOTED")) return 0;
    }
    return ((__typeof__(PMIx_Finalize) *)dlsym(RTLD_NEXT, "PMIx_Finalize"))(info, infos);
}
