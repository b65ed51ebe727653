#include "cli/toolkit/commands.h"

enum { PAGE_ITEMS = 4096 };

struct target *toolkit_open_binary(const struct args *args, struct error *err) {
    AUTO(target_release) struct target *target = target_open(args_operand(args, 0), err);
    if (!target || target_select_slice(target, args_text(args, "slice"), err) < 0)
        return NULL;
    return memory_take(&target);
}

struct target *toolkit_open_bytes(const char *spec, struct bytes *data, struct error *err) {
    AUTO(target_release) struct target *target = target_open(spec, err);
    if (!target || target_bytes(target, data, err) < 0)
        return NULL;
    return memory_take(&target);
}

int toolkit_finish(const struct target *target, int status, struct error *err) {
    return target_check_unchanged(target, err) < 0 ? -1 : status;
}

int toolkit_read_arch(const struct args *args, enum arch *out, struct error *err) {
    const char *name = args_text(args, "arch");
    *out = name ? arch_from_name(name) : ARCH_UNKNOWN;
    if (name && *out == ARCH_UNKNOWN)
        return error_set(err, ERROR_USAGE,
                         "--arch must be x86, x86_64, arm, thumb or arm64, not '%s'", name);
    return 0;
}

static void print_json_item(const cJSON *item, size_t index) {
    AUTO_BUF line = {0};
    buf_add(&line, index == 0 ? "[\n  " : ",\n  ");
    json_print(&line, item);
    fputs(buf_text(&line), stdout);
}

int toolkit_print_list(const struct toolkit_list *list, struct error *err) {
    bool as_json = !list->print_item || args_given(list->args, "json");
    struct toolkit_page page = {PAGE_ITEMS};
    size_t count = 0;
    bool failed;
    do {
        AUTO_JSON *items = list->next_page(list, &page, err);
        failed = !items;
        const cJSON *item;
        cJSON_ArrayForEach (item, items) {
            if (as_json)
                print_json_item(item, count);
            else
                list->print_item(item);
            count++;
        }
    } while (!failed && page.more && !ferror(stdout));

    if (as_json && (count > 0 || !failed))
        puts(count > 0 ? "\n]" : "[]");
    if (!as_json && !failed && list->noun)
        output_line("%s: %zu", list->noun, count);
    return failed ? -1 : EXIT_PASSED;
}

int toolkit_print(const struct args *args, cJSON *result, void (*print_text)(const cJSON *)) {
    if (!result)
        return -1;
    if (!print_text || args_given(args, "json"))
        output_json(result);
    else
        print_text(result);
    json_release(&result);
    return EXIT_PASSED;
}
