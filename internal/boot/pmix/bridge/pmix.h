/* The part of the PMIx standard's ABI that the bridge uses. It is the same in every libpmix.so.2. */
#ifndef NAVETTE_PMIX_H
#define NAVETTE_PMIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PMIX_SUCCESS = 0,
    PMIX_ERR_UNREACH = -25,
    PMIX_ERR_NOMEM = -32,
    PMIX_ERR_LOST_CONNECTION = -61,
    PMIX_ERR_LOST_CONNECTION_TO_SERVER = -101, /* before version 4 */
    PMIX_OPERATION_SUCCEEDED = -157,
};
enum { PMIX_BOOL = 1, PMIX_STRING = 3, PMIX_INT = 6, PMIX_UINT32 = 14 };
enum { PMIX_GLOBAL = 3 };
#define PMIX_RANK_WILDCARD (UINT32_MAX - 1)

typedef struct {
    char nspace[256];
    uint32_t rank;
} pmix_proc_t;

typedef struct {
    uint16_t type;
    union {
        bool flag;
        char *string;
        int integer;
        uint32_t uint32;
        void *widest[3];
    } data;
} pmix_value_t;

typedef struct {
    char key[512];
    uint32_t flags;
    pmix_value_t value;
} pmix_info_t;

typedef void pmix_event_done(int status, pmix_info_t *results, size_t count, void (*release)(void), void *data, void *event);
typedef void pmix_event_handler(size_t handler, int code, const pmix_proc_t *source, pmix_info_t *info, size_t infos, pmix_info_t *results, size_t count,
                                pmix_event_done *done, void *event);

/* The library, once it is loaded. */
extern struct pmix {
    int (*Init)(pmix_proc_t *self, pmix_info_t *info, size_t infos);
    int (*Finalize)(const pmix_info_t *info, size_t infos);
    int (*Abort)(int status, const char *message, pmix_proc_t *procs, size_t count);
    int (*Put)(uint8_t scope, const char *key, pmix_value_t *value);
    int (*Commit)(void);
    int (*Fence_nb)(const pmix_proc_t *procs, size_t count, const pmix_info_t *info, size_t infos, void (*done)(int, void *), void *data);
    int (*Get)(const pmix_proc_t *proc, const char *key, const pmix_info_t *info, size_t infos, pmix_value_t **value);
    int (*Resolve_peers)(const char *node, const char *nspace, pmix_proc_t **procs, size_t *count);
    int (*Register_event_handler)(int *codes, size_t count, pmix_info_t *info, size_t infos, pmix_event_handler *handler, void (*done)(void), void *data);
    const char *(*Error_string)(int status);
} pmix;

extern pmix_proc_t self;

/* Reads a number that the launcher gives a rank, or with PMIX_RANK_WILDCARD the job. */
int get_number(uint32_t rank, const char *key, uint32_t *number);

/* A rank may run several MPI programs in turn, and the launcher may keep the values of all.
 * After begin_world, put_value and get_value see only this one's. The caller frees a value. */
int begin_world(void);
bool is_first_world(void); /* always so under Slurm with PMIx 4.2, which forgets earlier values */
int put_value(const char *key, char *value);
int get_value(uint32_t rank, const char *key, char **value);
/* Whether no rank of this host is left in an earlier program. A rank is seen in this one from its first PMIx_Commit. */
bool host_is_in_world(void);

/* Returns PMI_process_mapping, which the caller frees, or NULL if the launcher does not say. */
char *process_mapping(uint32_t size);

#endif
