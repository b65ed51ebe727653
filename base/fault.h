/* Named points where a test build can fail or die on purpose. A release build has none.
 *
 * REVERIFY_FAULT=fail:N makes a process's Nth point fail with ENOSPC, and kill:N makes it die
 * there. A point that fires writes "reverify: injected fault at NAME" to stderr. With
 * REVERIFY_FAULT=list none fires, and each writes "reverify: fault point NAME". */
#pragma once

/* Call it just before a write, sync, rename, removal, new folder, commit, spawn or request. Returns
 * 0 or -1. */
int fault_point(const char *name);
