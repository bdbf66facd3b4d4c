/* The numbers that the core and the guest share.
 *
 * The guest exports resume(message, id, len). It fetches the message's bytes with take(), runs until every task waits,
 * and returns a guest_state. */
#pragma once

#include <stdint.h>

/* Journals hold these numbers, and those of guest_channel and guest_query, so new ones go at the end. */
typedef enum {
    MESSAGE_BOOT,     /* at build time only */
    MESSAGE_START,    /* a start_header, the name and each argument with a NUL after it, then the code */
    MESSAGE_CONTINUE, /* go on: a timer is due, or the guest said that it was busy */
    MESSAGE_STOP,     /* drop the run. `id` is 1 if memory ran out, and the guest must show that it has room again */
    /* Answers to the call `id`. The first holds JSON; the others hold a message. */
    MESSAGE_VALUE,
    MESSAGE_TOOL_FAILED,
    MESSAGE_DENIED,
    MESSAGE_BAD_CALL, /* no such tool, or arguments that its schema refuses */
    MESSAGE_TIMED_OUT,
    MESSAGE_TOO_BIG, /* the arguments or the result passed a limit on values */
    MESSAGE_REJECTED,
    MESSAGE_LAST_ANSWER = MESSAGE_REJECTED,
    /* Added to the first message after a pause, when this may be one of several copies of the guest. */
    MESSAGE_AFTER_PAUSE = 0x100,
} guest_message;

typedef enum {
    GUEST_DONE,    /* the run is over */
    GUEST_WAITING, /* for an answer, or for the time given to wake_at() */
    GUEST_BUSY,    /* it has more to do, and came back only so that calls can go out and answers come in */
    GUEST_BROKEN,  /* it cannot go on, and must be replaced */
} guest_state;

typedef struct {
    uint32_t lang, flags; /* as in hutch_run */
    uint32_t arg_count;
    uint32_t value_depth;
} start_header;

enum { START_LANG_JS, START_LANG_SH };
enum { START_PROGRAM = 1 };

/* A JavaScript run with this name is an entry at a prompt: it prints its value, and gives none. */
#define PROMPT_SCRIPT_NAME "<repl>"

/* A call with this name is an HTTP request, in the JSON that src/core/net/request.c reads. Its value is not JSON but
 * the line "STATUS REDIRECTS EARLIER_LEN HEAD_LEN URL LOCATION", the heads of earlier responses if it asked for them,
 * this response's head, and its body. The message of a failure in the network starts with a code and a colon. */
#define REQUEST_NAME "@fetch"

/* For clock_time_get(). The steady clock stands still during a pause. Timers and wake_at() go by it. */
enum { CLOCK_OF_DAY, CLOCK_STEADY };

/* For emit(). */
typedef enum {
    CHANNEL_STDOUT = 1,
    CHANNEL_STDERR = 2,
    CHANNEL_NOTE,
    CHANNEL_VALUE, /* JSON */
    CHANNEL_ERROR, /* why the run failed */
    CHANNEL_LIMIT, /* as CHANNEL_ERROR, where the cause is a bound that the guest keeps: stack depth, count of tasks */
} guest_channel;

/* For query(), which returns the length of an answer to take(), or -1 if there is none. */
typedef enum {
    QUERY_ASSET,        /* name -> content */
    QUERY_INPUT,        /* -> the next piece of standard input; empty at its end */
    QUERY_ENV,          /* -> "NAME=value" and a NUL, for each variable */
    QUERY_TIMEZONE,     /* -> an IANA name */
    QUERY_TOOL_KIND,    /* name -> "t" for a tool, "g" for a group of tools, "tg" for both */
    QUERY_TOOL_PARTS,   /* group, or nothing -> the name parts inside it, one a line */
    QUERY_TOOL_UNKNOWN, /* name -> a message saying that there is no such tool, and which is nearest */
    QUERY_TOOL_LIST,    /* -> for each tool, its name, a tab and the first line of its description */
    QUERY_TOOL_SCHEMA,  /* name -> the JSON Schema of its input, or "{}" */
    QUERY_TOOL_HELP,    /* name -> its TypeScript declaration */
    QUERY_TOOL_SEARCH,  /* the most tools, a space, and words -> as QUERY_TOOL_LIST, the best match first */
    QUERY_TOOL_DECLARE, /* name of a tool or group -> declarations */
    QUERY_TOOL_PATH,    /* for the core's own /tools: see catalogue_read_path() */
    QUERY_TOOL_FOLDER,  /* likewise: see catalogue_list_path() */
    QUERY_RULES,        /* -> the policy, one rule a line */
} guest_query;
