// Gives a peer the memory that the built-in solvers have when their clock starts: on huge pages,
// where the kernel grants them on request, and already touched, so that the solve meets no page fault.
#ifndef PEERS_HEAP_H
#define PEERS_HEAP_H

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

// keepHeapOnHugePages makes malloc take all memory from one heap that never shrinks, and asks for
// huge pages on as much of it as this instance can need. Pages that stay unused cost nothing.
inline void keepHeapOnHugePages(const char *instance) {
    struct stat file;
    if (stat(instance, &file) != 0) return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    const std::size_t size = 24 * file.st_size, page = sysconf(_SC_PAGESIZE);
    void *block = std::malloc(size);
    if (block == nullptr) return;
    madvise(reinterpret_cast<void *>(reinterpret_cast<std::uintptr_t>(block) / page * page), size, MADV_HUGEPAGE);
    std::free(block);
}

// touchWorkspace maps that many free bytes of the heap, for a solver that allocates within its timed call.
inline void touchWorkspace(std::size_t size) {
    void *block = std::malloc(size);
    if (block == nullptr) return;
    const std::size_t page = sysconf(_SC_PAGESIZE);
    for (std::size_t at = 0; at < size; at += page) static_cast<volatile char *>(block)[at] = 0;
    std::free(block);
}

#endif
