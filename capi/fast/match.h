/* The twin of package match, on the same queues. What needs memory is left to Go. */
#ifndef NAVETTE_MATCH_H
#define NAVETTE_MATCH_H

#include "shared.h"

typedef struct match_Entry entry_t;
typedef struct match_Key envelope;

/* What a search finds if it cannot go on. */
#define UNDECIDED ((entry_t *)1)

INLINE unsigned pattern_of(envelope key) { return (key.Source == MPI_ANY_SOURCE) * PATTERN_ANY_SOURCE | (key.Tag == MPI_ANY_TAG) * PATTERN_ANY_TAG; }

INLINE envelope under(envelope key, unsigned pattern) {
    if (pattern & PATTERN_ANY_SOURCE) key.Source = MPI_ANY_SOURCE;
    if (pattern & PATTERN_ANY_TAG) key.Tag = MPI_ANY_TAG;
    return key;
}

INLINE bool accepts(envelope receive, envelope message) {
    return (receive.Tag == message.Tag || receive.Tag == MPI_ANY_TAG) && (receive.Source == message.Source || receive.Source == MPI_ANY_SOURCE) &&
           receive.Context == message.Context;
}

INLINE uint64_t hash_of(envelope key) {
    __extension__ unsigned __int128 product = key.Context ^ (uint64_t)(uint32_t)key.Source << 32 ^ (uint32_t)key.Tag / TAG_RUN;
    product *= 0x9e3779b97f4a7c15u;
    uint64_t high = (uint64_t)(product >> 64), low = (uint64_t)product;
    return (high ^ low >> 32) * TAG_RUN + (uint32_t)key.Tag % TAG_RUN + (low >> 61);
}

INLINE struct match_binLinks *links_in(entry_t *entry, unsigned view) { return view ? &entry->wild[view - 1] : &entry->exact; }

/* Returns the pointer to the oldest entry of a key's bin, or to the null that ends its bucket. */
INLINE entry_t **find_bin(struct match_bins *bins, envelope key, unsigned view) {
    entry_t **at = &bins->buckets.at[hash_of(key) & (uint64_t)(bins->buckets.len - 1)];
    for (; *at; at = &links_in(*at, view)->chain) {
        envelope other = under((*at)->Key, view);
        if (other.Tag == key.Tag && other.Source == key.Source && other.Context == key.Context) break;
    }
    return at;
}

INLINE entry_t *oldest_in_bin(struct match_bins *bins, envelope key, unsigned view) { return *(entry_t **)(bins->found = find_bin(bins, key, view)); }

INLINE bool add_to_bin(struct match_bins *bins, entry_t *entry, unsigned view) {
    if (bins->used >= bins->buckets.len / 2 || (view && !entry->wild)) return false;
    bins->found = NULL, entry->binned |= 1 << view;
    entry_t **at = find_bin(bins, under(entry->Key, view), view), *oldest = *at;
    struct match_binLinks *links = links_in(entry, view);
    if (oldest) {
        struct match_binLinks *first = links_in(oldest, view);
        links->previous = first->previous, links->next = oldest;
        links_in(first->previous, view)->next = entry, first->previous = entry;
    } else {
        links->previous = links->next = *at = entry, links->chain = NULL;
        bins->used++;
    }
    return true;
}

INLINE void remove_from_bin(struct match_bins *bins, entry_t *entry, unsigned view) {
    entry_t **at = bins->found;
    if (!at || *at != entry) at = find_bin(bins, under(entry->Key, view), view);
    struct match_binLinks *links = links_in(entry, view);
    bins->found = NULL;
    if (links->next == entry) {
        *at = links->chain, bins->used--;
        return;
    }
    struct match_binLinks *next = links_in(links->next, view);
    links_in(links->previous, view)->next = links->next, next->previous = links->previous;
    if (*at == entry) *at = links->next, next->chain = links->chain;
}

/* Brings the bins of a view up to date, the oldest entry first, and notes the patterns among their keys. */
static inline bool bin_entries(struct match_queue *queue, unsigned view, uint8_t *patterns) {
    if (!queue->bins) return false;
    entry_t *first = queue->oldest;
    if (first->binned & 1 << view)
        for (first = queue->newest; !(first->order.previous->binned & 1 << view);) first = first->order.previous;
    for (entry_t *entry = first; entry; entry = entry->order.next) {
        if (!add_to_bin(&queue->bins[view], entry, view)) return false;
        *patterns |= 1 << pattern_of(entry->Key);
    }
    return true;
}

INLINE void enqueue(struct match_queue *queue, entry_t *entry, envelope key) {
    entry->Key = key, entry->order = (struct match_links){.previous = queue->newest}, entry->age = queue->added++;
    *(queue->newest ? &queue->newest->order.next : &queue->oldest) = entry;
    queue->newest = entry, queue->length++;
}

INLINE void dequeue(struct match_queue *queue, entry_t *entry) {
    entry_t *previous = entry->order.previous, *next = entry->order.next;
    *(previous ? &previous->order.next : &queue->oldest) = next;
    *(next ? &next->order.previous : &queue->newest) = previous;
    queue->length--;
    for (; entry->binned; entry->binned &= entry->binned - 1) {
        unsigned view = (unsigned)__builtin_ctz(entry->binned);
        remove_from_bin(&queue->bins[view], entry, view);
    }
}

/* Returns the oldest receive that accepts a message, or null, or UNDECIDED. */
INLINE entry_t *find_posted(struct match_Posted *posted, envelope message) {
    struct match_queue *queue = &posted->queue;
    entry_t *oldest = queue->oldest;
    if (!oldest || accepts(oldest->Key, message)) return oldest;
    if (queue->length <= SCAN_LIMIT) {
        while (oldest && !accepts(oldest->Key, message)) oldest = oldest->order.next;
        return oldest;
    }
    if (!oldest->binned) posted->used = 0;
    if (!queue->newest->binned && !bin_entries(queue, 0, &posted->used)) return UNDECIDED;
    oldest = NULL;
    for (unsigned used = posted->used; used; used &= used - 1) {
        entry_t *entry = oldest_in_bin(&queue->bins[0], under(message, (unsigned)__builtin_ctz(used)), 0);
        if (entry && (!oldest || entry->age < oldest->age)) oldest = entry;
    }
    return oldest;
}

/* Returns the oldest message that a receive accepts, or null, or UNDECIDED. */
INLINE entry_t *find_unexpected(struct match_Unexpected *unexpected, envelope receive) {
    struct match_queue *queue = &unexpected->queue;
    entry_t *oldest = queue->oldest;
    if (!oldest || accepts(receive, oldest->Key)) return oldest;
    if (queue->length <= SCAN_LIMIT) {
        while (oldest && !accepts(receive, oldest->Key)) oldest = oldest->order.next;
        return oldest;
    }
    unsigned view = pattern_of(receive);
    if (!(queue->newest->binned & 1 << view) && !bin_entries(queue, view, &(uint8_t){0})) return UNDECIDED;
    return oldest_in_bin(&queue->bins[view], receive, view);
}

#endif
