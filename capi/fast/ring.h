/* The twin of the pair rings of package shm, for whole frames. Whatever is due once a lap is left to Go. */
#ifndef NAVETTE_RING_H
#define NAVETTE_RING_H

#include "shared.h"

/* Bits 32 to 39 of the stamp of a cell that holds a frame with an Eager header; see the Go type cell. */
#define EAGER_STAMP ((uint64_t)EAGER_HEADER << 34)
#define SHORT_BODY (CELL_ROOM - EAGER_HEADER)

/* See package wire. */
struct eager_header {
    uint32_t kind_and_signature;
    int32_t source, dest, tag;
    uint64_t context;
};
_Static_assert(sizeof(struct eager_header) == EAGER_HEADER && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the header is used in place");

INLINE void prefetch_for_write(const void *first, int64_t size) {
    for (const char *line = first; line < (const char *)first + size; line += LINE_SIZE) {
#ifdef __x86_64__
        __asm__("prefetchw %0" : : "m"(*line));
#else
        __builtin_prefetch(line, 1);
#endif
    }
}

/* Returns where a body lies when the data ring is at *position, and moves that past it. */
INLINE uint8_t *place_body(uint8_t *data, uint64_t data_size, uint64_t *position, int64_t size) {
    uint64_t offset = *position & (data_size - 1);
    if (offset + (uint64_t)size > data_size) *position += data_size - offset, offset = 0;
    *position += ((uint64_t)size + LINE_SIZE - 1) & ~(uint64_t)(LINE_SIZE - 1);
    return data + offset;
}

INLINE bool reader_sleeps(const struct shm_RingWriter *ring) { return LOAD(*ring->PeerAsleep) & WAKE_FOR_FRAMES; }

INLINE bool write_frame(struct shm_RingWriter *ring, struct eager_header header, const void *body, int64_t size) {
    uint64_t number = ring->CellsWritten;
    if (UNLIKELY(number >= ring->CellLimit || reader_sleeps(ring))) return false;
    struct shm_Cell *cell = &ring->Cells[number & ring->CellMask];
    if (size <= SHORT_BODY) {
        copy_bytes(cell->Room + EAGER_HEADER, body, (size_t)size);
    } else {
        uint64_t position = ring->DataWritten;
        uint8_t *room = place_body(ring->Data, ring->DataSize, &position, size);
        if (position > ring->DataLimit) return false;
        copy_bytes(room, body, (size_t)size);
        ring->DataWritten = position;
    }
    memcpy(cell->Room, &header, sizeof header);
    STORE(cell->Stamp, (uint32_t)(number + 1) | EAGER_STAMP | (uint64_t)size << 40);
    ring->CellsWritten = number + 1;
    prefetch_for_write(&ring->Cells[(number + CELLS_PREFETCHED) & ring->CellMask], 1);
    if (size > SHORT_BODY) {
        int64_t likely = size < BRIEF_PREFETCH ? size : BRIEF_PREFETCH;
        prefetch_for_write(place_body(ring->Data, ring->DataSize, &(uint64_t){ring->DataWritten}, likely), likely);
    }
    return true;
}

/* A frame at the head of a ring. */
struct frame {
    struct eager_header header;
    const void *body;
    int64_t size;
    uint64_t data_after;
};

enum head { EMPTY, EAGER, OTHER };

INLINE enum head peek_frame(const struct shm_RingReader *ring, struct frame *frame) {
    uint64_t number = ring->CellsRead;
    const struct shm_Cell *cell = &ring->Cells[number & ring->CellMask];
    uint64_t stamp = LOAD(cell->Stamp);
    if ((uint32_t)stamp != (uint32_t)(number + 1)) return EMPTY;
    if (UNLIKELY((stamp & 0xffull << 32) != EAGER_STAMP || number - ring->CellsTold > ring->CellMask / 8)) return OTHER;
    memcpy(&frame->header, cell->Room, sizeof frame->header);
    frame->body = cell->Room + EAGER_HEADER, frame->size = (int64_t)(stamp >> 40), frame->data_after = ring->DataRead;
    if (frame->size > SHORT_BODY) {
        if (UNLIKELY((uint64_t)frame->size > ring->DataSize)) return OTHER;
        frame->body = place_body(ring->Data, ring->DataSize, &frame->data_after, frame->size);
        if (frame->data_after - ring->DataTold >= ring->DataSize / 8) return OTHER;
    }
    return (uint8_t)frame->header.kind_and_signature == EAGER_KIND && (frame->header.source | frame->header.tag) >= 0 ? EAGER : OTHER;
}

INLINE void drop_frame(struct shm_RingReader *ring, const struct frame *frame) { ring->CellsRead++, ring->DataRead = frame->data_after; }

/* A reader that is behind can fetch later cells without taking them from under the writer. */
INLINE void fetch_ahead(const struct shm_RingReader *ring, uint64_t cells) { __builtin_prefetch(&ring->Cells[(ring->CellsRead + cells) & ring->CellMask]); }

#endif
