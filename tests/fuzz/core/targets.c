#include "targets.h"

const fuzz_target fuzz_targets[] = {
    { "policy", fuzz_policy },     { "token", fuzz_token }, { "save", fuzz_save, prepare_save },
    { "requests", fuzz_requests }, { "url", fuzz_url },     { "path", fuzz_path },
    { "schema", fuzz_schema },
};
const size_t fuzz_target_count = COUNT(fuzz_targets);

json *json_or_null(arena *a, bytes text)
{
    json *value;
    return json_parse(a, text, 64, &value, NULL) == HUTCH_OK ? value : NULL;
}

void check_gives_json(hutch_status (*report)(hutch_sandbox *, hutch_data **, hutch_error *), hutch_sandbox *box)
{
    hutch_data *data;
    HOLDS(report(box, &data, NULL) == HUTCH_OK);
    if (json_validate(data_bytes(data), 2 * JSON_DEEPEST) != HUTCH_OK)
        SAME(data_bytes(data), BYTES("some JSON"));
    hutch_data_free(data);
}
