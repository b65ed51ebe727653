#include "cli/toolkit/commands.h"

static const struct command *const commands[] = {&command_auto,
                                                 &command_parse,
                                                 &command_parse_pe,
                                                 &command_disasm,
                                                 &command_hexdump,
                                                 &command_strings,
                                                 &command_pattern_scan,
                                                 &command_diff_patch,
                                                 &command_decode_protobuf,
                                                 &command_decode_tlv,
                                                 &command_emulate,
                                                 &command_gen_hook,
                                                 &command_backends,
                                                 NULL};

const struct command_group command_group_toolkit = {"Binary toolkit", commands};
