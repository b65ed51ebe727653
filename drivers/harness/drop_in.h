/* A folder of ours that a CLI loads, described as an object from relative path to content. */
#pragma once
#include "base/json.h"

void drop_in_add_json(cJSON *files, const char *path, const cJSON *content);
/* Writes only the files that differ, since a running CLI may reload those that change. */
int drop_in_write(const char *folder, const cJSON *files, struct error *err);
