/* The script's HTTP requests, made with the system's libcurl. None of this may be called from a sandbox's callback. */
#pragma once

#include "cli/libcurl.h"
#include "hutch.h"

typedef struct transfer transfer;

/* Set `box`, and zero the rest. */
typedef struct {
    hutch_sandbox *box;
    transfer *running;
    libcurl curl;
    void *multi;
} requests;

/* If it cannot be started, the request fails. */
void requests_start(requests *all, const hutch_event *event);

/* Moves the transfers on, waiting at most `wait_ms`, and answers those that have ended. */
void requests_pump(requests *all, int wait_ms);

void requests_abandon(requests *all, uint64_t id);

/* Drops all that still run, and releases what `all` holds. It can be used again. */
void requests_stop(requests *all);
