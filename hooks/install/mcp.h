/* The entry that makes an agent CLI start `reverify mcp`. */
#pragma once
#include "hooks/install/installer.h"

/* An entry of that name that is there already keeps its other keys, such as `env`. */
int mcp_register(struct plan *plan, const struct mcp_registry *registry, const char *folder,
                 const char *program, struct error *err);
int mcp_unregister(struct plan *plan, const struct mcp_registry *registry, const char *folder,
                   struct error *err);
