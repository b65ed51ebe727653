/* The user's terminal, which a CLI that was ended leaves in its own modes. */
#pragma once
#include <stdbool.h>
#include <termios.h>
#include <time.h>

struct terminal {
    int fd; /* -1 if there is none */
    struct termios modes;
    time_t mark; /* the access time that we gave it */
};

struct terminal terminal_save(void);
/* With `screen`, also undoes what a full-screen program switches on by escape sequences. */
void terminal_restore(const struct terminal *terminal, bool screen);

/* Whether a key was pressed since the last call. We never read the keys; the kernel's access time
 * of the terminal shows that the CLI did. False where that cannot be told. */
bool terminal_saw_input(struct terminal *terminal);
