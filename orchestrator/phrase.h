/* The one-line texts of templates/orchestrate/phrases.md, each of which stands as "name: text". */
#pragma once

struct phrase {
    char text[512];
};

/* An unknown name aborts. */
struct phrase phrase(const char *name);
