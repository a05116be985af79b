// Sends a range of memory out of every core's caches. Returns 0 on a processor that cannot.
#include <stddef.h>
#include <stdint.h>
#if defined(__CLFLUSHOPT__)
#include <immintrin.h>
#endif

int evict(char* start, size_t bytes) {
#if defined(__CLFLUSHOPT__)
    for (char* line = start - (uintptr_t)start % 64; line < start + bytes; line += 64) _mm_clflushopt(line);
    _mm_mfence();
    return 1;
#else
    return 0;
#endif
}
