/* Values that the launcher holds, and the placement that they describe. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmix.h"

enum { PMIX_ERR_TYPE_MISMATCH = -18 };

/* The launcher's own keys are on this host or nowhere. A rank's may have to be fetched, and a missing one would be awaited for ever. */
static const pmix_info_t here = {"pmix.immediate", 0, {PMIX_BOOL, {.flag = true}}}, anywhere = {"pmix.timeout", 0, {PMIX_INT, {.integer = 60}}};

static int get(uint32_t rank, const char *key, const pmix_info_t *where, pmix_value_t *into) {
    pmix_proc_t owner = self;
    pmix_value_t *value = NULL;
    owner.rank = rank;
    int status = pmix.Get(&owner, key, where, 1, &value);
    if (status != PMIX_SUCCESS) return status;
    if (value && value->type == into->type) *into = *value;
    else status = PMIX_ERR_TYPE_MISMATCH;
    free(value);
    return status;
}

int get_number(uint32_t rank, const char *key, uint32_t *number) {
    pmix_value_t value = {.type = PMIX_UINT32};
    int status = get(rank, key, &here, &value);
    if (status == PMIX_SUCCESS) *number = value.data.uint32;
    return status;
}

static int get_string(uint32_t rank, const char *key, const pmix_info_t *where, char **string) {
    pmix_value_t value = {.type = PMIX_STRING};
    int status = get(rank, key, where, &value);
    *string = value.data.string;
    return status;
}

static unsigned world;

static const char *in_world(const char *key) {
    static char whole[sizeof here.key];
    snprintf(whole, sizeof whole, "%s@%u", key, world);
    return whole;
}

static const char mark[] = "navette-world";

static bool is_in_world(uint32_t rank) { return get_number(rank, in_world(mark), &(uint32_t){0}) == PMIX_SUCCESS; }

int begin_world(void) {
    while (is_in_world(self.rank)) world++;
    return pmix.Put(PMIX_GLOBAL, in_world(mark), &(pmix_value_t){.type = PMIX_UINT32});
}

bool is_first_world(void) { return world == 0; }

bool host_is_in_world(void) {
    char *peers = NULL;
    bool all = true;
    get_string(PMIX_RANK_WILDCARD, "pmix.lpeers", &here, &peers); /* such as "0,1,2" */
    for (char *rest = peers; all && rest;) all = is_in_world((uint32_t)strtoul(strsep(&rest, ","), NULL, 10));
    free(peers);
    return all;
}

int put_value(const char *key, char *value) { return pmix.Put(PMIX_GLOBAL, in_world(key), &(pmix_value_t){PMIX_STRING, {.string = value}}); }

int get_value(uint32_t rank, const char *key, char **value) { return get_string(rank, in_world(key), &anywhere, value); }

/* Gives a rank's node to the others that the launcher names there, which saves asking for each. */
static void place_peers(uint32_t *nodes, uint32_t size, uint32_t rank) {
    char *host = NULL;
    pmix_proc_t *peers = NULL;
    size_t count = 0;
    if (get_string(rank, "pmix.hname", &here, &host) == PMIX_SUCCESS && pmix.Resolve_peers(host, self.nspace, &peers, &count) == PMIX_SUCCESS) {
        bool among = false;
        for (size_t i = 0; i < count; i++) among |= peers[i].rank == rank;
        for (size_t i = 0; among && i < count; i++)
            if (peers[i].rank < size) nodes[peers[i].rank] = nodes[rank];
        free(peers);
    }
    free(host);
}

/* Fills in each rank's node, counted from 1. */
static bool find_nodes(uint32_t *nodes, uint32_t size) {
    for (uint32_t rank = 0; rank < size; rank++) {
        if (nodes[rank]) continue;
        if (get_number(rank, "pmix.nodeid", &nodes[rank]) != PMIX_SUCCESS) return false;
        nodes[rank]++;
        place_peers(nodes, size, rank);
    }
    return true;
}

static uint32_t run_at(const uint32_t *nodes, uint32_t size, uint32_t first) {
    uint32_t end = first;
    while (end < size && nodes[end] == nodes[first]) end++;
    return end - first;
}

/* A term (first,count,each) puts each ranks on each of count consecutive nodes. */
static void write_terms(FILE *out, const uint32_t *nodes, uint32_t size) {
    for (uint32_t rank = 0; rank < size;) {
        uint32_t first = nodes[rank], each = run_at(nodes, size, rank), count = 0;
        for (; rank < size && nodes[rank] == first + count && run_at(nodes, size, rank) == each; rank += each) count++;
        fprintf(out, ",(%u,%u,%u)", first - 1, count, each);
    }
}

char *process_mapping(uint32_t size) {
    char *text = NULL;
    if (get_string(PMIX_RANK_WILDCARD, "pmix.anlmap", &here, &text) == PMIX_SUCCESS) return text;
    uint32_t *nodes = calloc(size, sizeof *nodes);
    size_t length;
    FILE *out = nodes && find_nodes(nodes, size) ? open_memstream(&text, &length) : NULL;
    if (out) {
        fputs("(vector", out);
        write_terms(out, nodes, size);
        fputs(")", out);
        fclose(out);
    }
    free(nodes);
    return text;
}
