// Watches memory lose its pages, through userfaultfd. The kernel holds up munmap,
// mremap, madvise and brk until their event is read, so a C thread reads them: a
// goroutine might need the allocator, whose lock the unmapping thread can hold.

#include <stdbool.h>
#include <stdint.h>

typedef struct {
	uintptr_t start, end;
} unmap_span;

// unmap_start is called once. The thread lives as long as the process.
bool unmap_start(void);

bool unmap_watch(uintptr_t start, uintptr_t end);
void unmap_forget(uintptr_t start, uintptr_t end);

// unmap_changing reports whether pages are gone whose event is not yet logged.
bool unmap_changing(void);

// unmap_next reads the log at a cursor and advances that. It returns false at the end.
bool unmap_next(uint64_t *cursor, unmap_span *changed);
