// Runs WFA2 for the benchmark, as src/edits/peers.rs describes: exact, with unit costs or under
// blastn's scores, on the threads that OpenMP is given, and as the faster of plain WFA and BiWFA.

#define _GNU_SOURCE
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "wavefront/wavefront_align.h"

// Plain WFA keeps the square of the distance to trace, which at this length may be gigabytes.
enum { LONGEST_FOR_PLAIN = 100000 };

struct Sequence {
    char* letters;
    int len;
};

struct Job {
    struct Sequence* sequences;
    long count;
    bool traces, is_scored;
};

static double run(const struct Job* job, wavefront_memory_t memory, long* sum) {
    wavefront_aligner_attr_t options = wavefront_aligner_attr_default;
    options.distance_metric = job->is_scored ? gap_affine : edit;
    // With these penalties, an alignment costs the lengths of both sequences less its score.
    options.affine_penalties = (affine_penalties_t){.mismatch = 5, .gap_opening = 5, .gap_extension = 3};
    options.alignment_scope = job->traces ? compute_alignment : compute_score;
    options.heuristic.strategy = wf_heuristic_none;
    options.memory_mode = memory;

    double seconds = 0;
    long total = 0;
#pragma omp parallel reduction(+ : total) reduction(max : seconds)
    {
        wavefront_aligner_t* aligner = wavefront_aligner_new(&options);
#pragma omp barrier
        const double began = omp_get_wtime();
#pragma omp for schedule(dynamic, 16)
        for (long i = 0; i < job->count; i += 2) {
            const struct Sequence target = job->sequences[i], query = job->sequences[i + 1];
            wavefront_align(aligner, target.letters, target.len, query.letters, query.len);
            if (job->is_scored) {
                total += target.len + query.len - abs(cigar_score_gap_affine(aligner->cigar, &options.affine_penalties));
            } else {
                total += job->traces ? cigar_score_edit(aligner->cigar) : abs(aligner->cigar->score);
            }
        }
        seconds = omp_get_wtime() - began;
        wavefront_aligner_delete(aligner);
    }
    *sum = total;
    return seconds;
}

int main(int argc, char** argv) {
    FILE* file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!file) return 2;
    struct Job job = {.is_scored = strcmp(argv[1], "Global") == 0};
    job.traces = job.is_scored || strcmp(argv[1], "Alignments") == 0;
    for (long room = 0;; job.count++) {
        char* line = NULL;
        size_t size = 0;
        const int len = getline(&line, &size, file) - 1;
        if (len < 0) break;
        if (job.count == room) {
            job.sequences = realloc(job.sequences, (room = 2 * room + 2) * sizeof *job.sequences);
        }
        job.sequences[job.count] = (struct Sequence){line, len};
    }

    long sum;
    struct Job sample = job;
    sample.count = job.count < 2000 ? job.count : 2000;
    wavefront_memory_t memory = wavefront_memory_ultralow;
    if (job.sequences[0].len <= LONGEST_FOR_PLAIN &&
        run(&sample, wavefront_memory_high, &sum) < run(&sample, memory, &sum)) {
        memory = wavefront_memory_high;
    }
    puts("ready");
    while (fflush(stdout), getchar() != EOF) {
        const double seconds = run(&job, memory, &sum);
        printf("%ld %.9f\n", sum, seconds);
    }
}
