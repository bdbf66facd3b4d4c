/* Whether one more call fits a limit. */
#pragma once

#include "core/policy/ledger.h"
#include "core/policy/policy.h"

/* `group` is the limit's tools, up to date, and `account` is that of the tool being called. Needs the ledger's lock.
 * If the call does not fit, and `why` is not NULL, appends the reason. */
bool budget_fits(const budget *b, const ledger_group *group, const ledger_account *account, const json *args, buf *why);
