/* OpenCode: one plugin file. */
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "drivers/harness/opencode_wiring.h"
#include "hooks/install/diagnosis.h"

/* OpenCode merges them all, and the last one wins. */
static const char *const config_names[] = {"config.json", "opencode.json", "opencode.jsonc"};
static const char *const compaction_keys[] = {"compaction", "auto", NULL};
static const char plugin_name[] = "plugins/reverify.js";

static char *settings_folder(void) {
    return installer_folder("XDG_CONFIG_HOME", "opencode", ".config/opencode");
}

/* The file that the user already has, so that no second one appears beside it. */
static char *config_file(const char *folder) {
    for (size_t i = COUNT_OF(config_names); i-- > 0;) {
        AUTO_FREE char *path = path_join(folder, config_names[i]);
        if (file_exists(path))
            return memory_take(&path);
    }
    return path_join(folder, "opencode.jsonc");
}

static int retire_python_tool(struct plan *plan, const char *folder, struct error *err) {
    AUTO_FREE char *path = path_join(folder, "plugins/reverify-rollover.js");
    struct staged_file *plugin = plan_file(plan, path, err);
    if (!plugin || !plugin->exists)
        return plugin ? 0 : -1;
    for (size_t i = 0; i < COUNT_OF(config_names); i++) {
        AUTO_FREE char *config = path_join(folder, config_names[i]);
        if (installer_restore_compaction(plan, config, SYNTAX_JSONC, compaction_keys, node_is_false,
                                         err) < 0)
            return -1;
    }
    staged_file_set(plugin, NULL, "the Python tool's plugin");
    return 0;
}

static int wire(struct plan *plan, const char *folder, const char *hook_program,
                struct error *err) {
    AUTO_FREE char *path = path_join(folder, plugin_name);
    AUTO_FREE char *plugin = opencode_plugin(hook_program, false);
    strlist_add(&plan->notes, "'opencode run' and '--mini' roll over only through "
                              "'reverify rollover opencode'.");
    return plan_drop_in(plan, path, plugin, "plugin", err);
}

static int unwire(struct plan *plan, const char *folder, struct error *err) {
    AUTO_FREE char *path = path_join(folder, plugin_name);
    return plan_drop_in(plan, path, NULL, "plugin", err);
}

static bool lists_our_plugin(const cJSON *config) {
    const cJSON *plugin;
    cJSON_ArrayForEach (plugin, json_get(config, "plugin"))
        if (json_as_text(plugin) && text_ends_with(json_as_text(plugin), plugin_name))
            return true;
    return false;
}

static void examine(struct diagnosis *diagnosis, UNUSED const char *folder) {
    AUTO_JSON *config =
        diagnosis_ask(diagnosis, "trust", KEYS("opencode", "debug", "config"), NULL);
    if (diagnosis_variable_is_on("OPENCODE_PURE"))
        diagnosis_add(diagnosis, "trust", FINDING_PROBLEM, "unset it",
                      "plugins are turned off by OPENCODE_PURE");
    else if (config && diagnosis->wired && lists_our_plugin(config))
        diagnosis_add(diagnosis, "trust", FINDING_OK, NULL, "OpenCode lists the plugin");
    else if (config && diagnosis->wired)
        diagnosis_add(diagnosis, "trust", FINDING_PROBLEM, "use 'reverify rollover opencode'",
                      "OpenCode does not list the plugin");
    const char *off_by =
        cJSON_IsFalse(json_at(config, "compaction.auto")) ? "compaction.auto" : NULL;
    if (diagnosis_variable_is_on("OPENCODE_DISABLE_AUTOCOMPACT"))
        off_by = "OPENCODE_DISABLE_AUTOCOMPACT";
    if (config || off_by)
        diagnosis_judge_compaction(diagnosis, off_by);
}

const struct installer installer_opencode = {
    .harness = "opencode",
    .oldest_version = "1.19.5",
    .if_older = "the oldest that was tried",
    .folder = settings_folder,
    .mcp = {config_file, SYNTAX_JSONC, "mcp", .type = "local", .command_is_list = true},
    .retire_python_tool = retire_python_tool,
    .wire = wire,
    .unwire = unwire,
    .examine = examine,
};
