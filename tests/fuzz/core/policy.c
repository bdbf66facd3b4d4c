/* Sections: a policy; a call's arguments; a path; a URL; the context, if not the usual one. */
#include "targets.h"

#include "../../unit/policy_fixture.h"
#include "core/base/utf8.h"
#include "core/net/request.h"

static void check_calls(authority *auth, authority *child, const tools *all, const json *args)
{
    buf why = { 0 };
    for (size_t i = 0; i < 2 * tools_count(all); i++) {
        const tool *t = tools_at(all, i / 2);
        verdict foreseen = authority_decide_call(auth, t, args, ADMIT_NEW, &why).verdict;
        HOLDS(foreseen == VERDICT_DENY || authority_might_allow(auth, t));
        HOLDS(foreseen == VERDICT_ALLOW ||
              authority_decide_call(child, t, args, ADMIT_NEW, &why).verdict != VERDICT_ALLOW);
        buf_reset(&why);
        HOLDS(authority_admit_call(auth, t, args, ADMIT_NEW, &why).verdict == foreseen);
        HOLDS((why.len == 0) == (foreseen == VERDICT_ALLOW) && utf8_valid(buf_bytes(&why)));
        if (foreseen == VERDICT_ALLOW)
            authority_call_succeeded(auth, t->name);
    }
    buf_free(&why);
}

/* What was spent before a save still binds after a load. */
static void check_ledger(authority *auth, const hutch_options *options, const tools *all, const json *args)
{
    buf spent = { 0 }, why = { 0 };
    authority *loaded;
    authority_save(auth, &spent);
    HOLDS(authority_new_loading(options, all, buf_bytes(&spent), &loaded, NULL) == HUTCH_OK);
    for (size_t i = 0; i < tools_count(all); i++)
        HOLDS(authority_decide_call(auth, tools_at(all, i), args, ADMIT_NEW, &why).verdict ==
              authority_decide_call(loaded, tools_at(all, i), args, ADMIT_NEW, &why).verdict);
    authority_free(loaded);
    buf_free(&spent);
    buf_free(&why);
}

static void check_path(authority *auth, authority *child, bytes path, buf *why)
{
    for (file_access access = ACCESS_READ; access <= ACCESS_WRITE; access++) {
        bool is_allowed = authority_decide_file(auth, access, path, why).verdict == VERDICT_ALLOW;
        HOLDS(is_allowed || authority_governs_path(auth, path));
        HOLDS(is_allowed || authority_decide_file(child, access, path, why).verdict != VERDICT_ALLOW);
        HOLDS(!is_allowed || authority_leads_to(auth, access, path));
    }
    const bytes to = BYTES("/tmp/moved");
    bool was_readable = authority_decide_file(auth, ACCESS_READ, path, why).verdict == VERDICT_ALLOW;
    bool is_readable = authority_decide_file(auth, ACCESS_READ, to, why).verdict == VERDICT_ALLOW;
    if (authority_decide_move(auth, path, to, path.len % 2, why).verdict == VERDICT_ALLOW ||
        authority_decide_link(auth, path, to, why).verdict == VERDICT_ALLOW)
        HOLDS(was_readable || !is_readable);
    HOLDS(authority_note_read(auth, path, path.len % 2));
}

static void check_fetch(authority *auth, authority *child, arena *a, bytes address, buf *why)
{
    request r = { .method = BYTES("GET") };
    if (url_parse(a, address, &r.url, NULL) != HUTCH_OK)
        return;
    fetch_request asked = request_for_policy(&r);
    verdict given = authority_decide_fetch(auth, &asked, ADMIT_NEW, why).verdict;
    HOLDS(given == VERDICT_DENY || authority_might_fetch(auth));
    HOLDS(given == VERDICT_ALLOW || authority_decide_fetch(child, &asked, ADMIT_NEW, why).verdict != VERDICT_ALLOW);
}

static void check_authority(authority *auth, const hutch_options *options, const tools *all, const bytes effects[3])
{
    arena a = { 0 };
    buf why = { 0 };
    authority *child;
    hutch_options generous = fixture_options("allow call *\nallow read /**\nallow write /**\nallow fetch https://*");
    HOLDS(authority_new_child(&generous, all, auth, &child, NULL) == HUTCH_OK);
    authority_describe(auth, &why);
    authority_decide_variable(auth, BYTES("HOME"), &why);
    if (path_is_resolved(effects[1]))
        check_path(auth, child, effects[1], &why);
    check_fetch(auth, child, &a, effects[2], &why);
    const json *args = json_or_null(&a, effects[0]);
    if (args && args->type == JSON_OBJECT) {
        check_calls(auth, child, all, args);
        check_ledger(auth, options, all, args);
    }
    authority_free(child);
    buf_free(&why);
    arena_free(&a);
}

void fuzz_policy(bytes input)
{
    static const tools *all;
    all = all ? all : fixture_tools();
    bytes text = next_section(&input), effects[3];
    for (size_t i = 0; i < COUNT(effects); i++)
        effects[i] = next_section(&input);
    hutch_options options = { sizeof options, .policy = text.ptr, .policy_len = text.len };
    options.context = input.ptr ? as_text(input) : FIXTURE_CONTEXT;
    authority *auth;
    hutch_error err;
    if (authority_new(&options, all, &auth, &err) != HUTCH_OK) {
        HOLDS(err.message[0] && utf8_valid(bytes_of(err.message)));
        return;
    }
    check_authority(auth, &options, all, effects);
    authority_free(auth);
}
