/* The parts of `hutch policy`. Each complains if it fails. */
#pragma once

#include "cli/flags.h"
#include "core/policy/policy.h"

/* A policy, read apart from the application that it is for. */
typedef struct {
    const char *path;
    buf text;
    arena arena;
    policy policy;
    const char **tools; /* those of --tool or, without any, a name that fits each glob of the policy */
    size_t tool_count;
} policy_file;

/* `effect` is the words that follow the file. Returns the exit status. */
int policy_explain(const settings *given, const policy_file *file, char **effect);

bool policy_suggest(const settings *given, const char *log_path);
