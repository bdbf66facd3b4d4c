/* A hutch_audit: where lines go, and the one chain that all its sandboxes share. */
#pragma once

#include "core/audit/redact.h"

/* Returns `audit`, with one more hutch_audit_free() to come. */
hutch_audit *destination_share(hutch_audit *audit);

const redaction *destination_redaction(const hutch_audit *audit);

/* `bodies` has a newline after each. Gives each `tag` and its hash, writes it, and counts its bytes in *taken. */
hutch_status destination_write(hutch_audit *audit, bytes bodies, bytes tag, size_t *taken, hutch_error *err);
