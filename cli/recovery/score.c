/* reverify score */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/recovery/commands.h"
#include "cli/recovery/score/comparison.h"
#include "cli/recovery/score/disassembler.h"
#include "cli/recovery/score/table.h"
#include "verifier/target.h"

#include <sys/stat.h>

enum { DEEPEST_FOLDER = 32, LONGEST_TIMEOUT_S = 30 * 24 * 3600 };

/* In the order that --truth-source auto tries them. */
static const struct truth_source *const sources[] = {&truth_yaml, &truth_panginedb, &truth_pdb,
                                                     &truth_elf};

struct scoring {
    const char *source_name;
    struct disassembler disassembler;
    bool is_single, writes_baseline, annotates;
    struct tally total;
    cJSON *binaries, *skipped;
};

static const struct truth_source *find_truth(const struct scoring *scoring, const char *path,
                                             const struct binary *binary, char **file,
                                             struct error *err) {
    const char *needs = "mapping symbols, BINARY.truth.yaml, BINARY.sqlite or BINARY.pdb";
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        bool is_chosen = text_equal(scoring->source_name, sources[i]->name);
        if ((is_chosen || text_equal(scoring->source_name, "auto")) &&
            (*file = sources[i]->locate(path, binary)))
            return sources[i];
        needs = is_chosen ? sources[i]->needs : needs;
    }
    error_set(err, ERROR_INPUT, "'%s' has no ground truth: it needs %s", path, needs);
    return NULL;
}

static void areas_of_listing(const struct binary *binary, const struct listing *found,
                             struct areas *out) {
    uint64_t end = 0;
    for (size_t i = 0; i < found->count; i++) {
        const struct code_instruction *each = &found->items[i];
        if (each->va < end)
            continue;
        if (i > 0 && binary_section_at(binary, end - 1) == binary_section_at(binary, each->va))
            areas_add(out, end, each->va, AREA_DATA);
        end = each->va + each->size;
        areas_add(out, each->va, end, each->mode == ARCH_THUMB ? AREA_THUMB : AREA_CODE);
    }
}

static int write_baseline(const char *path, const struct binary *binary,
                          const struct listing *found, struct error *err) {
    AUTO(areas_release) struct areas areas = {0};
    if (binary->mapping_count > 0)
        mapping_areas(binary, &areas);
    else
        areas_of_listing(binary, found, &areas);
    AUTO_BUF text = {0};
    AUTO_FREE char *file = xasprintf("%s" TRUTH_YAML_SUFFIX, path);
    truth_yaml_print(binary, &areas, &text);
    if (file_write_atomic(file, buf_bytes(&text), 0644, err) < 0)
        return -1;
    output_notice("wrote %s from %s", file,
                  binary->mapping_count > 0 ? "mapping symbols" : "the results");
    return 0;
}

static int compare_with_truth(struct scoring *scoring, const struct truth_source *source,
                              const char *file, const struct binary *binary,
                              const struct listing *found, struct tally *tally, cJSON *row,
                              struct error *err) {
    AUTO(truth_release) struct truth truth = {0};
    if (source->read(file, binary, &truth, err) < 0)
        return error_prefix(err, "%s", file);
    AUTO(comparison_release) struct comparison comparison = {0};
    comparison_make(binary, &truth, found, &comparison, tally);
    json_add_text(row, "truth_source", source->name);
    tally_describe(tally, row);
    if (scoring->is_single) {
        json_add(row, "false_positives", comparison_addresses(&comparison, OUTCOME_FALSE_POSITIVE));
        json_add(row, "false_negatives", comparison_addresses(&comparison, OUTCOME_FALSE_NEGATIVE));
    }
    if (scoring->annotates) {
        output_line("%s:", json_text(row, "path"));
        comparison_annotate(&comparison, binary);
    }
    return 0;
}

static int score_binary(struct scoring *scoring, const char *path, const struct binary *binary,
                        struct error *err) {
    AUTO_FREE char *file = NULL;
    const struct truth_source *source =
        scoring->writes_baseline ? &truth_yaml : find_truth(scoring, path, binary, &file, err);
    if (!source && scoring->is_single)
        return -1;
    if (!source) {
        output_notice("skipped: %s", err->message);
        json_add_text(scoring->skipped, NULL, path);
        return 0;
    }
    cJSON *row = json_add_object(scoring->binaries, NULL);
    json_add_text(row, "path", path);
    AUTO(listing_release) struct listing found = {0};
    struct tally tally = {0};
    struct error failure = {0};
    if (disassembler_run(&scoring->disassembler, path, binary, &found, &tally.seconds, &failure) <
        0) {
        json_add_text(row, "error", failure.message);
        scoring->total.failures++;
        return 0;
    }
    if (scoring->writes_baseline) {
        file = xasprintf("%s" TRUTH_YAML_SUFFIX, path);
        if (write_baseline(path, binary, &found, err) < 0)
            return -1;
    }
    if (compare_with_truth(scoring, source, file, binary, &found, &tally, row, err) < 0)
        return -1;
    tally_add(&scoring->total, &tally);
    return 0;
}

static int score_file(struct scoring *scoring, const char *path, struct error *err) {
    AUTO(target_release) struct target *target = target_open_path(path, err);
    const struct binary *binary = target ? target_binary(target, err) : NULL;
    if (!binary)
        return -1;
    if (binary->format != FORMAT_RAW && (binary->type != BINARY_OBJECT || scoring->is_single))
        return score_binary(scoring, path, binary, err);
    return scoring->is_single
               ? error_set(err, ERROR_INPUT, "'%s' is not an ELF, PE or Mach-O file", path)
               : 0;
}

/* Links to files are followed, links to folders are not. */
static int score_folder(struct scoring *scoring, const char *folder, unsigned depth,
                        struct error *err) {
    if (depth > DEEPEST_FOLDER)
        return error_set(err, ERROR_INPUT, "'%s' is more than %d folders deep", folder,
                         DEEPEST_FOLDER);
    AUTO_STRLIST names = {0};
    if (dir_list(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat info;
        if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
            if (score_folder(scoring, path, depth + 1, err) < 0)
                return -1;
        } else if (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                   score_file(scoring, path, err) < 0) {
            return -1;
        }
    }
    return 0;
}

static int conclude(const struct args *args, const struct scoring *scoring,
                    const struct expected_metrics *expected, cJSON *result, struct error *err) {
    tally_describe(&scoring->total, result);
    json_add_u64(result, "failures", scoring->total.failures);
    cJSON *worse = json_add_array(result, "worse_than_expected");
    metrics_compare(&scoring->total, expected, worse);
    if (args_given(args, "json"))
        output_json(result);
    else
        score_print_table(result, scoring->is_single, !scoring->annotates);
    fflush(stdout);
    const cJSON *line = NULL;
    cJSON_ArrayForEach (line, worse)
        output_notice("%s", json_as_text(line));
    if (args_given(args, "metrics") &&
        metrics_write(&scoring->total, args_text(args, "metrics"), err) < 0)
        return -1;
    if (args_given(args, "expected-metrics"))
        return worse->child ? EXIT_REFUTED : EXIT_PASSED;
    return scoring->total.failures > 0 ? EXIT_UNDECIDED : EXIT_PASSED;
}

static int check_options(const struct args *args, struct error *err) {
    if (text_equal(args_text(args, "truth-source"), "sok"))
        return error_set(
            err, ERROR_USAGE,
            "x86-sok's block files are not supported; convert them to yaml or panginedb");
    if (args_given(args, "annotate") && args_given(args, "json"))
        return error_set(err, ERROR_USAGE, "give either --annotate or --json");
    if (bytes_trim(bytes_of(args_text(args, "disasm"))).len == 0)
        return error_set(err, ERROR_USAGE, "--disasm needs reverify, objdump or a command");
    const char *source = args_text(args, "truth-source");
    if (args_given(args, "write-baseline") &&
        (text_equal(source, "pdb") || text_equal(source, "panginedb")))
        return error_set(err, ERROR_USAGE,
                         "--write-baseline does not read %s; leave --truth-source out", source);
    return 0;
}

static int run(const struct args *args, struct error *err) {
    struct expected_metrics expected = {0};
    if (check_options(args, err) < 0 ||
        (args_given(args, "expected-metrics") &&
         metrics_read(args_text(args, "expected-metrics"), &expected, err) < 0))
        return -1;
    const char *path = args_operand(args, 0);
    AUTO_JSON *result = json_new_object();
    json_add_text(result, "disassembler", args_text(args, "disasm"));
    struct scoring scoring = {
        .source_name = args_text(args, "truth-source"),
        .disassembler = {args_text(args, "disasm"), (unsigned)args_number(args, "timeout") * 1000},
        .is_single = !dir_exists(path),
        .writes_baseline = args_given(args, "write-baseline"),
        .annotates = args_given(args, "annotate"),
    };
    scoring.binaries = json_add_array(result, "binaries");
    scoring.skipped = json_add_array(result, "skipped");
    if ((scoring.is_single ? score_file(&scoring, path, err)
                           : score_folder(&scoring, path, 0, err)) < 0)
        return -1;
    if (!scoring.binaries->child)
        return error_set(err, ERROR_INPUT, "'%s' holds no binary with ground truth", path);
    return conclude(args, &scoring, &expected, result, err);
}

const struct command command_score = {
    .name = "score",
    .operands = "PATH",
    .summary = "score a disassembler's instruction recovery against ground truth",
    .details = "PATH is a binary or a folder of them. The disassembler sees only a stripped copy.\n"
               "\n"
               "Truth sources, in the order that auto tries them:\n"
               "  yaml       BINARY.truth.yaml, which --write-baseline makes\n"
               "  panginedb  BINARY.sqlite\n"
               "  pdb        BINARY.pdb, read with llvm-pdbutil\n"
               "  elf        the binary's own ARM or AArch64 mapping symbols\n"
               "sok, the block files of x86-sok, is not supported.\n"
               "\n"
               "With --expected-metrics it exits with 2 if a result is worse. Without, it exits "
               "with 3 if\n"
               "the disassembler failed on a binary.",
    .example = "reverify score build/arm --truth-source elf --disasm objdump",
    .options =
        (const struct option_spec[]){
            {"truth-source", OPTION_CHOICE, "auto|elf|yaml|panginedb|pdb|sok", "where the truth is",
             "auto"},
            {"disasm", OPTION_TEXT, "NAME",
             "reverify, objdump, or a command that prints what 'reverify instructions' does",
             "reverify"},
            {"timeout", OPTION_SECONDS, "TIME", "for objdump or a command, on each binary", "10m",
             1, LONGEST_TIMEOUT_S},
            {"write-baseline", OPTION_FLAG, NULL,
             "write BINARY.truth.yaml from mapping symbols, or else from the results"},
            {"annotate", OPTION_FLAG, NULL,
             "list the instructions, with each error marked FP or FN"},
            {"metrics", OPTION_TEXT, "FILE", "write lines such as 'disasm_bench_precision 0.9'"},
            {"expected-metrics", OPTION_TEXT, "FILE",
             "fail if a result is worse than a line of this file"},
            OPTION_JSON,
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
