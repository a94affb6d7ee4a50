//go:build ofi && linux

#include "unmap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef UFFD_USER_MODE_ONLY // of Linux 5.11, which needs no privilege

enum { LOG_SIZE = 256 };

static int descriptor = -1;

// Reading an event lets its cause return, so the lock is held until it is logged.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unmap_span changes[LOG_SIZE];
static uint64_t logged;

static void log_change(uintptr_t start, uintptr_t end) { changes[logged++ % LOG_SIZE] = (unmap_span){start, end}; }

static void *read_events(void *unused) {
	struct pollfd events = {descriptor, POLLIN, 0};
	while (poll(&events, 1, -1) < 0 || !(events.revents & POLLNVAL)) {
		struct uffd_msg event;
		pthread_mutex_lock(&lock);
		if (read(descriptor, &event, sizeof event) == sizeof event) {
			if (event.event == UFFD_EVENT_REMAP) {
				log_change(event.arg.remap.from, event.arg.remap.from + event.arg.remap.len);
			} else {
				log_change(event.arg.remove.start, event.arg.remove.end);
			}
		}
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

bool unmap_start(void) {
	descriptor = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
	if (descriptor < 0) return false;
	struct uffdio_api api = {UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP, 0};
	pthread_t reader;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = ioctl(descriptor, UFFDIO_API, &api) == 0 && pthread_create(&reader, NULL, read_events, NULL) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!started) close(descriptor);
	return started;
}

static struct uffdio_range pages_of(uintptr_t start, uintptr_t end) {
	uintptr_t mask = sysconf(_SC_PAGESIZE) - 1;
	return (struct uffdio_range){start & ~mask, ((end + mask) & ~mask) - (start & ~mask)};
}

bool unmap_watch(uintptr_t start, uintptr_t end) {
	// No page is ever protected, so this mode brings the events and no faults.
	struct uffdio_register request = {pages_of(start, end), UFFDIO_REGISTER_MODE_WP, 0};
	return ioctl(descriptor, UFFDIO_REGISTER, &request) == 0;
}

void unmap_forget(uintptr_t start, uintptr_t end) {
	struct uffdio_range pages = pages_of(start, end);
	pthread_mutex_lock(&lock);
	ioctl(descriptor, UFFDIO_UNREGISTER, &pages);
	log_change(pages.start, pages.start + pages.len);
	pthread_mutex_unlock(&lock);
}

bool unmap_changing(void) {
	// An empty request is invalid, but the kernel first refuses all while a mapping changes.
	struct uffdio_writeprotect nothing = {{0, 0}, 0};
	return ioctl(descriptor, UFFDIO_WRITEPROTECT, &nothing) < 0 && errno != EINVAL;
}

bool unmap_next(uint64_t *cursor, unmap_span *changed) {
	pthread_mutex_lock(&lock);
	uint64_t unread = logged - *cursor;
	if (unread > LOG_SIZE) {
		*changed = (unmap_span){0, UINTPTR_MAX};
		*cursor = logged;
	} else if (unread > 0) {
		*changed = changes[(*cursor)++ % LOG_SIZE];
	}
	pthread_mutex_unlock(&lock);
	return unread > 0;
}

#else

bool unmap_start(void) { return false; }
bool unmap_watch(uintptr_t start, uintptr_t end) { return false; }
void unmap_forget(uintptr_t start, uintptr_t end) {}
bool unmap_changing(void) { return true; }
bool unmap_next(uint64_t *cursor, unmap_span *changed) { return false; }

#endif
