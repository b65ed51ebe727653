/* reverify decode-protobuf and decode-tlv */
#include "cli/toolkit/commands.h"

static int run_decode_protobuf(const struct args *args, struct error *err) {
    struct bytes data;
    AUTO(target_release) struct target *target =
        toolkit_open_bytes(args_operand(args, 0), &data, err);
    return target ? toolkit_finish(
                        target, toolkit_print(args, toolkit_decode_protobuf(data, err), NULL), err)
                  : -1;
}

static cJSON *next_records(const struct toolkit_list *list, struct toolkit_page *page,
                           struct error *err) {
    return toolkit_decode_tlv(list->data, (unsigned)args_number(list->args, "type-len"),
                              (unsigned)args_number(list->args, "len-len"), page, err);
}

static int run_decode_tlv(const struct args *args, struct error *err) {
    struct toolkit_list list = {next_records, .args = args};
    AUTO(target_release) struct target *target =
        toolkit_open_bytes(args_operand(args, 0), &list.data, err);
    return target ? toolkit_finish(target, toolkit_print_list(&list, err), err) : -1;
}

const struct command command_decode_protobuf = {
    .name = "decode-protobuf",
    .operands = "TARGET",
    .summary = "decode a protobuf message without its schema",
    .example = "reverify decode-protobuf 089601120568656c6c6f",
    .options = (const struct option_spec[]){OPTION_ALWAYS_JSON, {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_decode_protobuf,
};

const struct command command_decode_tlv = {
    .name = "decode-tlv",
    .operands = "TARGET",
    .summary = "decode big-endian type-length-value records",
    .example = "reverify decode-tlv 0100026869",
    .options =
        (const struct option_spec[]){
            {"type-len", OPTION_NUMBER, "N", "bytes in a type", "1", .min = 1, .max = 8},
            {"len-len", OPTION_NUMBER, "N", "bytes in a length", "2", .min = 1, .max = 8},
            OPTION_ALWAYS_JSON,
            {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_decode_tlv,
};
