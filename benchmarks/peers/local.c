// Runs parasail or SSW for the benchmark, as src/edits/peers.rs describes: local alignments of DNA
// under blastn's scores, with their CIGARs, or a search under a matrix. parasail runs as the fastest of
// its kernels for the job. Both charge a gap's first letter with its opening.

#define _GNU_SOURCE
#include <parasail.h>
#include <ssw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct Sequence {
    char* letters;
    int len;
};

struct Job {
    struct Sequence* sequences;
    long count;
    const parasail_matrix_t* matrix;
};

typedef long Kernel(const struct Job* job, const char* name);

static long parasail_pairs(const struct Job* job, const char* name) {
    parasail_function_t* align = parasail_lookup_function(name);
    long sum = 0;
    for (const struct Sequence* pair = job->sequences; pair < job->sequences + job->count; pair += 2) {
        const struct Sequence target = pair[0], query = pair[1];
        parasail_result_t* result = align(query.letters, query.len, target.letters, target.len, 7, 2, job->matrix);
        parasail_cigar_free(parasail_result_get_cigar(result, query.letters, query.len, target.letters, target.len, job->matrix));
        sum += parasail_result_get_score(result);
        parasail_result_free(result);
    }
    return sum;
}

static long parasail_search(const struct Job* job, const char* name) {
    parasail_pfunction_t* align = parasail_lookup_pfunction(name);
    const struct Sequence *gap = job->sequences, *end = job->sequences + job->count;
    while (gap->len > 0) gap++;
    long sum = 0;
    for (const struct Sequence* query = gap + 1; query < end; query++) {
        parasail_profile_t* profile = parasail_lookup_pcreator(name)(query->letters, query->len, job->matrix);
        for (const struct Sequence* target = job->sequences; target < gap; target++) {
            parasail_result_t* result = align(profile, target->letters, target->len, 12, 1);
            sum += parasail_result_get_score(result);
            parasail_result_free(result);
        }
        parasail_profile_free(profile);
    }
    return sum;
}

// The letters have been replaced by their numbers.
static long ssw_pairs(const struct Job* job, const char* name) {
    int8_t scores[16];
    for (int i = 0; i < 16; i++) scores[i] = i % 5 == 0 ? 2 : -3;
    long sum = 0;
    for (const struct Sequence* pair = job->sequences; pair < job->sequences + job->count; pair += 2) {
        s_profile* profile = ssw_init((int8_t*)pair[1].letters, pair[1].len, scores, 4, 2);
        s_align* result = ssw_align(profile, (int8_t*)pair[0].letters, pair[0].len, 7, 2, 1, 0, 0, 15);
        sum += result->score1;
        align_destroy(result);
        init_destroy(profile);
    }
    return sum;
}

static double timed(Kernel* kernel, const struct Job* job, const char* name, long* sum) {
    struct timespec began, ended;
    clock_gettime(CLOCK_MONOTONIC, &began);
    *sum = kernel(job, name);
    clock_gettime(CLOCK_MONOTONIC, &ended);
    return ended.tv_sec - began.tv_sec + (ended.tv_nsec - began.tv_nsec) / 1e9;
}

int main(int argc, char** argv) {
    FILE* file = argc >= 4 ? fopen(argv[3], "r") : NULL;
    if (!file) return 2;
    const int is_ssw = strcmp(argv[1], "SSW") == 0, is_search = argc == 5;
    struct Job job = {.matrix = is_search ? parasail_matrix_from_file(argv[4]) : parasail_matrix_create("ACGT", 2, -3)};
    for (long room = 0;; job.count++) {
        char* line = NULL;
        size_t size = 0;
        const int len = getline(&line, &size, file) - 1;
        if (len < 0) break;
        if (job.count == room) {
            job.sequences = realloc(job.sequences, (room = 2 * room + 2) * sizeof *job.sequences);
        }
        for (int i = 0; is_ssw && i < len; i++) line[i] = line[i] >> 1 & 3;
        job.sequences[job.count] = (struct Sequence){line, len};
    }

    Kernel* kernel = is_ssw ? ssw_pairs : is_search ? parasail_search : parasail_pairs;
    const char* names[][2] = {
        {"sw_trace_striped_16", "sw_trace_scan_16"},
        {"sw_striped_profile_sat", "sw_scan_profile_sat"},
    };
    long sum;
    const char** two = names[is_search];
    const char* name = two[timed(kernel, &job, two[1], &sum) < timed(kernel, &job, two[0], &sum)];
    puts("ready");
    while (fflush(stdout), getchar() != EOF) {
        const double seconds = timed(kernel, &job, name, &sum);
        printf("%ld %.9f\n", sum, seconds);
    }
}
