/* The plugin folder that wires reverify into Claude Code, for one run or installed. */
#pragma once
#include "base/json.h"

enum claude_plugin_part {
    CLAUDE_PLUGIN_HOOKS = 1,
    CLAUDE_PLUGIN_MOD = 2,
};

/* The folder's files, as an object from relative path to content. A plugin that has the mod is
 * named "reverify", so that Claude Code loads one mod however often it is given. With `for_one_run`
 * the hooks say so, and the guard then listens to one wiring alone. */
cJSON *claude_plugin_files(const char *hook_program, unsigned parts, bool for_one_run);
