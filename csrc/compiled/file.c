#include "compiled/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

static const char MAGIC[8] = "\x89hsearch";

typedef struct {
    char magic[8];
    uint32_t version, unused;
    uint64_t size, checksum; /* of all after the header */
    char padding[32];
} file_header;

_Static_assert(sizeof(file_header) == HS_FILE_HEADER_SIZE, "the contents must stay aligned");

/* Each step is one to one, so a change within one word always shows. Four chains overlap their products. */
uint64_t hs_checksum(const void *bytes, size_t size) {
    enum { CHAINS = 4 };
    uint64_t sums[CHAINS] = {1, 2, 3, 4}, words[CHAINS], total = size;
    for (size_t done = 0; done < size; done += sizeof words) {
        if (size - done >= sizeof words)
            memcpy(words, (const char *)bytes + done, sizeof words);
        else
            memcpy(memset(words, 0, sizeof words), (const char *)bytes + done, size - done);
        for (int chain = 0; chain < CHAINS; chain++) {
            uint64_t mixed = (sums[chain] ^ words[chain]) * 0x9E3779B97F4A7C15u;
            sums[chain] = mixed ^ mixed >> 32;
        }
    }
    for (int chain = 0; chain < CHAINS; chain++) total = (total ^ sums[chain]) * 0x9E3779B97F4A7C15u;
    return total;
}

hs_status hs_file_check(const void *bytes, size_t size, hs_error *error) {
    file_header header;
    if (size < sizeof MAGIC || memcmp(bytes, MAGIC, sizeof MAGIC))
        return hs_fail(error, HS_ERROR_TABLES, "this is not a compiled hsearch file");
    if (size < sizeof header) return hs_fail(error, HS_ERROR_TABLES, "the compiled file is cut short");
    memcpy(&header, bytes, sizeof header);
    if (header.version != HS_COMPILED_VERSION)
        return hs_fail(error, HS_ERROR_TABLES,
                       "the compiled file is in format %u, and this hsearch reads format %d: upgrade "
                       "hsearch, or compile it again",
                       header.version, HS_COMPILED_VERSION);
    if (header.size > size - sizeof header)
        return hs_fail(error, HS_ERROR_TABLES, "the compiled file is cut short: copy it or compile it again");
    if (header.size < size - sizeof header ||
        header.checksum != hs_checksum((const char *)bytes + sizeof header, header.size))
        return hs_fail(error, HS_ERROR_TABLES, "the compiled file is corrupt: copy it or compile it again");
    return HS_OK;
}

hs_status hs_file_map(const char *path, hs_extent *mapped, hs_error *error) {
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = 0;
    if (file < 0 || fstat(file, &about)) {
        failure = errno;
    } else if (S_ISREG(about.st_mode) && about.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes == MAP_FAILED)
            failure = errno;
        else
            *mapped = (hs_extent){bytes, (size_t)about.st_size};
    }
    if (file >= 0) close(file);
    char reason[128] = "";
    if (failure) strerror_r(failure, reason, sizeof reason);
    return failure ? hs_fail(error, HS_ERROR_FILE, "cannot read %s: %s", path, reason) : HS_OK;
}

void hs_file_unmap(hs_extent mapped) {
    if (mapped.size) munmap((void *)mapped.bytes, mapped.size);
}
