/* Files, requests and variables: the cases that the model in tests/model does not draw. */
#include "core/net/url.h"

#include "policy_fixture.h"

static tools *all;

static bool may(authority *auth, file_access access, const char *path)
{
    return authority_decide_file(auth, access, bytes_of(path), NULL).verdict == VERDICT_ALLOW;
}

static bool may_move(authority *auth, const char *from, const char *to, bool is_folder)
{
    return authority_decide_move(auth, bytes_of(from), bytes_of(to), is_folder, NULL).verdict == VERDICT_ALLOW;
}

static void test_paths(void)
{
    authority *auth = fixture_authority(all,
                                        "allow read /data/**\ndeny read /data/secrets/**\nallow write /out/**\n"
                                        "allow read \"/my files/#1\"\nallow read /clerk/** if $role == \"clerk\"\n"
                                        "allow read /boss/** if $role == \"boss\"\ndeny write /tmp/lock",
                                        NULL);
    CHECK(may(auth, ACCESS_READ, "/data") && may(auth, ACCESS_READ, "/my files/#1") &&
          may(auth, ACCESS_READ, "/clerk/a"));
    CHECK(!may(auth, ACCESS_READ, "/data-x") && !may(auth, ACCESS_READ, "/out/a") &&
          !may(auth, ACCESS_READ, "/boss/a"));
    CHECK(may(auth, ACCESS_WRITE, "/workspace/a") && !may(auth, ACCESS_WRITE, "/tmp/lock") &&
          !may(auth, ACCESS_WRITE, "/tmpx"));
    CHECK(!authority_governs_path(auth, BYTES("/workspace/a")) && authority_governs_path(auth, BYTES("/tmp")));
    CHECK(authority_leads_to(auth, ACCESS_READ, BYTES("/my files")));
    CHECK(!authority_leads_to(auth, ACCESS_READ, BYTES("/data/secrets")));
    CHECK(!authority_leads_to(auth, ACCESS_READ, BYTES("/out")));
    buf why = { 0 };
    authority_decide_file(auth, ACCESS_READ, BYTES("/data/secrets/k"), &why);
    CHECK_TEXT(buf_bytes(&why), "reading /data/secrets/k is denied by the rule `deny read /data/secrets/**`");
    buf_free(&why);
    hutch_error err;
    CHECK(authority_add_mount(auth, BYTES("/data/sub"), &err) == HUTCH_OK);
    CHECK(authority_add_mount(auth, BYTES("/workspace/host"), &err) == HUTCH_BAD_POLICY);
    CHECK_HAS(bytes_of(err.message), "allow read /workspace/host/**");
    authority_free(auth);

    auth = fixture_authority(all, "allow read /workspace/host/**", NULL);
    CHECK(authority_add_mount(auth, BYTES("/workspace/host"), NULL) == HUTCH_OK);
    CHECK(!may(auth, ACCESS_WRITE, "/workspace/host/a") && may(auth, ACCESS_WRITE, "/workspace/a"));
    CHECK(!may_move(auth, "/workspace", "/tmp/w", true));
    authority_free(auth);
}

static void test_moves(void)
{
    authority *auth = fixture_authority(
        all, "allow read /d/**\nallow write /d/**\nallow write /out/**\ndeny read /d/a/secret/**\ndeny read /**/*.key",
        NULL);
    CHECK(may_move(auth, "/d/b", "/d/c", true) && may_move(auth, "/workspace/a", "/workspace/b", true));
    CHECK(!may_move(auth, "/d/a", "/d/c", true) && !may_move(auth, "/d/a/secret/x", "/d/x", false));
    CHECK(!may_move(auth, "/d/x.key", "/d/x.txt", false) && may_move(auth, "/d/x.key", "/d/y.key", false));
    CHECK(may_move(auth, "/out/a.part", "/out/a", false) && !may_move(auth, "/out/a", "/d/a", false));
    authority_free(auth);

    auth = fixture_authority(all, "deny write /tmp/a after call t", NULL);
    CHECK(may_move(auth, "/tmp/a", "/tmp/b", false));
    CHECK(authority_decide_link(auth, BYTES("/tmp/a"), BYTES("/tmp/b"), NULL).verdict == VERDICT_DENY);
    CHECK(authority_decide_link(auth, BYTES("/tmp/b"), BYTES("/tmp/a"), NULL).verdict == VERDICT_DENY);
    CHECK(authority_decide_link(auth, BYTES("/tmp/b"), BYTES("/tmp/c"), NULL).verdict == VERDICT_ALLOW);
    authority_free(auth);
}

static authority *reloaded_take(authority *auth, const char *policy)
{
    buf spent = { 0 };
    authority_save(auth, &spent);
    authority_free(auth);
    hutch_options options = fixture_options(policy);
    CHECK(authority_new_loading(&options, all, buf_bytes(&spent), &auth, NULL) == HUTCH_OK);
    buf_free(&spent);
    return auth;
}

/* More is read than the ledger has room for. */
static void test_reads_outlast_their_policy(void)
{
    static const char first[] = "allow write /out/**\ndeny write /out/a after read /data/**/*.key\n"
                                "deny write /out/b after read /data/many/499";
    authority *auth = fixture_authority(all, first, NULL);
    CHECK(!authority_spends_unseen(auth) && authority_note_read(auth, BYTES("/data/early"), false));
    for (int i = 0; i < 500; i++) {
        char path[32];
        snprintf(path, sizeof path, "/data/many/%d", i);
        CHECK(may(auth, ACCESS_WRITE, "/out/b") && authority_note_read(auth, bytes_of(path), false));
    }
    CHECK(authority_spends_unseen(auth));
    auth = reloaded_take(auth, first);
    CHECK(may(auth, ACCESS_WRITE, "/out/a") && !may(auth, ACCESS_WRITE, "/out/b"));
    auth =
        reloaded_take(auth, "allow write /out/*\ndeny write /out/a after read /data/e*\n"
                            "deny write /out/b after read /data/many/498\ndeny write /out/c after read /data/other\n"
                            "allow write /sure after read /data/early\nallow write /unsure after read /data/many/498");
    CHECK(!may(auth, ACCESS_WRITE, "/out/a") && !may(auth, ACCESS_WRITE, "/out/b") &&
          may(auth, ACCESS_WRITE, "/out/c"));
    CHECK(may(auth, ACCESS_WRITE, "/sure") && !may(auth, ACCESS_WRITE, "/unsure"));
    CHECK(authority_note_read(auth, BYTES("/data"), true) && !may(auth, ACCESS_WRITE, "/out/c"));
    authority_free(auth);
}

static void test_urls(void)
{
    static const struct {
        const char *url;
        verdict want;
    } cases[] = {
        { "https://API.a.test./v1/x?q=1", VERDICT_ALLOW },
        { "https://api.a.test:443/v1", VERDICT_ALLOW },
        { "https://api.a.test/v1/group%2Fname", VERDICT_ALLOW },
        { "https://api.a.test/v1/", VERDICT_ALLOW },
        { "https://api.a.test/v10", VERDICT_DENY },
        { "https://api.a.test:444/v1", VERDICT_DENY },
        { "http://api.a.test/v1", VERDICT_DENY },
        { "https://a.test/v1", VERDICT_DENY },
        { "https://api.a.test/v1/admin", VERDICT_DENY },
        { "https://api.a.test/v1/admin/", VERDICT_DENY },
        { "https://api.a.test/v1/%61dmin", VERDICT_DENY },
        { "https://api.a.test/v1//admin", VERDICT_DENY },
        { "https://api.a.test/v1/admin;x=1", VERDICT_DENY },
        { "https://api.a.test/v1/%2fadmin", VERDICT_DENY },
        { "https://api.a.test/v1/%5Cadmin", VERDICT_DENY },
        { "https://api.a.test/v1/pay/now", VERDICT_ASK },
        { "https://b.test/one/x", VERDICT_ALLOW },
        { "https://b.test/one/x%2Fy", VERDICT_DENY },
        { "https://b.test/caf%C3%A9", VERDICT_ALLOW },
        { "https://b.test/star*", VERDICT_ALLOW },
        { "https://b.test/stars", VERDICT_DENY },
        { "http://[2001:db8::1]:81/any/thing", VERDICT_ALLOW },
    };
    authority *auth =
        fixture_authority(all,
                          "allow fetch GET https://*.A.test/v1/**\ndeny fetch https://api.a.test/v1/admin\n"
                          "ask fetch https://*/v1/pay/**\nallow fetch https://b.test/one/*\n"
                          "allow fetch https://b.test/caf\u00e9\nallow fetch https://b.test/star%2A\n"
                          "allow fetch http://[2001:DB8:0::1]:*",
                          NULL);
    arena a = { 0 };
    for (size_t i = 0; i < COUNT(cases); i++) {
        url u = { 0 };
        CHECK(url_parse(&a, bytes_of(cases[i].url), &u, NULL) == HUTCH_OK);
        fetch_request request = { BYTES("GET"), u.scheme, u.host, u.port, u.path };
        verdict approved = cases[i].want == VERDICT_ASK ? VERDICT_ALLOW : cases[i].want;
        if (!CHECK(authority_decide_fetch(auth, &request, ADMIT_NEW, NULL).verdict == cases[i].want &&
                   authority_decide_fetch(auth, &request, ADMIT_APPROVED, NULL).verdict == approved))
            fprintf(stderr, "  %s\n", cases[i].url);
    }
    arena_free(&a);
    authority_free(auth);
}

static void test_addresses(void)
{
    authority *auth = fixture_authority(
        all, "allow fetch http://*\nallow fetch GET http://10.0.0.5\nallow fetch http://localhost/a", NULL);
    fetch_request request = { BYTES("GET"), BYTES("http"), BYTES("db.test"), 80, BYTES("/a") };
    CHECK(authority_decide_fetch(auth, &request, ADMIT_NEW, NULL).verdict == VERDICT_ALLOW);
    CHECK(authority_allows_address(auth, &request, BYTES("10.0.0.5"), false));
    CHECK(!authority_allows_address(auth, &request, BYTES("10.0.0.6"), false));
    CHECK(authority_allows_address(auth, &request, BYTES("[::1]"), true));

    authority *child = NULL;
    hutch_options options = fixture_options("deny fetch http://10.0.0.5");
    CHECK(authority_new_child(&options, all, auth, &child, NULL) == HUTCH_OK);
    CHECK(!authority_allows_address(child, &request, BYTES("10.0.0.5"), false));
    CHECK(authority_allows_address(child, &request, BYTES("127.0.0.1"), true));
    request.path = BYTES("/b");
    CHECK(!authority_allows_address(auth, &request, BYTES("127.0.0.1"), true));
    authority_free(auth);
    authority_free(child);

    auth = fixture_authority(all, NULL, NULL);
    options = fixture_options("allow fetch http://*");
    CHECK(authority_new_child(&options, all, auth, &child, NULL) == HUTCH_OK);
    CHECK(authority_decide_fetch(auth, &request, ADMIT_NEW, NULL).verdict == VERDICT_DENY);
    CHECK(authority_decide_fetch(child, &request, ADMIT_NEW, NULL).verdict == VERDICT_DENY);
    CHECK(!authority_might_fetch(child) && may(auth, ACCESS_WRITE, "/anything"));
    authority_free(auth);
    authority_free(child);
}

int main(void)
{
    all = fixture_tools();
    test_paths();
    test_moves();
    test_reads_outlast_their_policy();
    test_urls();
    test_addresses();
    tools_free(all);
    return check_summary();
}
