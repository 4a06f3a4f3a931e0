// Hyperscan as a peer: `hyperscan 0 TEXT PATTERNS`, with a literal on each line of the last file.
//
// It prints a line when it has compiled them. Then, for each line of its input, it counts their
// hits, and prints the counts' digest and the seconds that it took.

#include <hs/hs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void require(int holds, const char* what) {
    if (holds) return;
    fprintf(stderr, "hyperscan: cannot %s\n", what);
    exit(1);
}

static char* read_file(const char* path, size_t* size) {
    FILE* file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "open a file");
    *size = ftell(file);
    rewind(file);
    char* bytes = calloc(*size + 1, 1);
    require(bytes && fread(bytes, 1, *size, file) == *size, "read a file");
    fclose(file);
    return bytes;
}

static int on_hit(unsigned pattern, unsigned long long from, unsigned long long to, unsigned flags,
                  void* digest) {
    *(unsigned long long*)digest += pattern + 1;
    return 0;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
    require(argc == 4, "run without EDITS TEXT PATTERNS");
    size_t size, list_size;
    const char* text = read_file(argv[2], &size);
    char* list = read_file(argv[3], &list_size);

    const char** patterns = calloc(list_size, sizeof *patterns);
    size_t* lengths = calloc(list_size, sizeof *lengths);
    unsigned *ids = calloc(list_size, sizeof *ids), count = 0;
    for (char* line = strtok(list, "\n"); line; line = strtok(NULL, "\n"), count++) {
        patterns[count] = line, lengths[count] = strlen(line), ids[count] = count;
    }
    hs_database_t* database;
    hs_compile_error_t* error;
    hs_scratch_t* scratch = NULL;
    require(!hs_compile_lit_multi(patterns, NULL, ids, lengths, count, HS_MODE_BLOCK, NULL,
                                  &database, &error),
            "compile");
    require(!hs_alloc_scratch(database, &scratch), "allocate");

    puts("");
    while (fflush(stdout) == 0 && getchar() != EOF) {
        unsigned long long digest = 0;
        const double began = now();
        require(!hs_scan(database, text, size, 0, scratch, on_hit, &digest), "scan");
        printf("%llu %.9f\n", digest, now() - began);
    }
}
