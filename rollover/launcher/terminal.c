#include "rollover/launcher/terminal.h"

#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

/* Each of these is harmless in a terminal that is clean already. */
static const char screen_reset[] =
    "\033[?2026l"                                  /* synchronised output */
    "\033[<99u"                                    /* the kitty keyboard stack, of this screen */
    "\033[?1049h\033[?1049l"                       /* entering first keeps a main screen's cursor */
    "\033[<99u\033[>4;0m"                          /* the main screen's stack; modifyOtherKeys */
    "\033[?1000l\033[?1002l\033[?1003l\033[?1006l" /* mouse */
    "\033[?1004l\033[?1007l\033[?2004l"            /* focus, wheel as arrows, bracketed paste */
    "\033[?2027l\033[?2031l"                       /* grapheme clusters, theme reports */
    "\0337\033[r\0338"                             /* scroll region, which homes the cursor */
    "\033[0m\033[?25h";

struct terminal terminal_save(void) {
    struct terminal terminal = {0};
    for (terminal.fd = STDERR_FILENO; terminal.fd >= 0; terminal.fd--)
        if (tcgetattr(terminal.fd, &terminal.modes) == 0)
            break;
    return terminal;
}

void terminal_restore(const struct terminal *terminal, bool screen) {
    /* In the background the terminal is the shell's, and touching it would stop us. */
    if (terminal->fd < 0 || tcgetpgrp(terminal->fd) != getpgrp())
        return;
    tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
    if (screen && isatty(STDOUT_FILENO))
        fd_write_all(STDOUT_FILENO, bytes_of(screen_reset));
}

bool terminal_saw_input(struct terminal *terminal) {
    struct stat status;
    if (terminal->fd < 0 || fstat(terminal->fd, &status) < 0)
        return false;
    /* Linux notes a read only if the time is 8 seconds off, so it is set back by a minute. */
    if (terminal->mark && status.st_atim.tv_sec == terminal->mark)
        return false;
    bool was_marked = terminal->mark != 0;
    terminal->mark = status.st_atim.tv_sec - 60;
    if (futimens(terminal->fd, (const struct timespec[]){{terminal->mark, 0}, {0, UTIME_OMIT}}) < 0)
        terminal->mark = 0;
    return was_marked;
}
