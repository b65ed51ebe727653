/* The one seam for calls that only Linux has. Elsewhere each degrades as it says. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The running program's path, or NULL if the system does not say. The caller frees it. */
char *platform_program_path(void);

/* Makes orphaned descendants our children, so that they can still be found. May do nothing. */
void platform_adopt_orphans(void);

/* Hands freed heap memory back to the system. May do nothing. */
void platform_release_memory(void);

struct process_info {
    pid_t pid;
    pid_t parent;
    uint64_t started; /* tells a process from a later one with its pid; 0 if unknown */
    bool zombie;
    char name[32];
};

/* False if there is no such process. Without /proc only `pid` is filled. */
bool platform_process_info(pid_t pid, struct process_info *out);

struct process_list {
    struct process_info *items; /* the caller frees it */
    size_t count;
    size_t capacity;
};

/* Every process below `root`, parents first. Empty without /proc. */
struct process_list platform_descendants(pid_t root);

/* Whether its stdin or stdout is known to be no terminal. False without /proc. */
bool platform_process_lacks_terminal(pid_t pid);

/* Appends the arguments of a process. Appends nothing without /proc. */
struct strlist;
void platform_process_arguments(pid_t pid, struct strlist *out);
