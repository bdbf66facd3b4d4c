/* URLs and addresses, as functions. Nothing here resolves or connects. */
#include "core/net/url.h"

#include "check.h"
#include "core/net/ip.h"

static arena scratch;

static void test_spellings(void)
{
    static const char *const cases[][2] = {
        { "HTTPS://API.Example.COM.:443", "https://api.example.com/" },
        { "http://a.test:080?q#f", "http://a.test/?q" },
        { "https://a.test:80/%7e%61%2f%zz é?%7e é", "https://a.test:80/~a%2F%25zz%20%C3%A9?%7e%20%C3%A9" },
        { "http://[0:0:0:0:0:0:0:1]:81/", "http://[::1]:81/" },
        { "http://[2001:DB8:0:1:0:0:0:0]/", "http://[2001:db8:0:1::]/" },
        { "http://[::ffff:7f00:1]/", "http://127.0.0.1/" },
        { "http://a.test/a..b/.../@", "http://a.test/a..b/.../@" },
        { "http://a.test#@b.test/", "http://a.test/" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        url parsed = { 0 };
        CHECK(url_parse(&scratch, bytes_of(cases[i][0]), &parsed, NULL) == HUTCH_OK);
        CHECK_TEXT(parsed.text, cases[i][1]);
    }
}

static void test_refusals(void)
{
    static const char *const cases[] = {
        "",
        "a.test",
        "ftp://a.test/",
        "http:/a.test",
        "http:///a",
        "http://a.test@b.test/",
        "http://a.test\\@b.test/",
        "http://a.test\\b/",
        "http://a..test/",
        "http://a%2etest/",
        "http://é.test/",
        "http://a.test:0/",
        "http://a.test:65536/",
        "http://a.test:8x/",
        "http://2130706433/",
        "http://0x7f.1/",
        "http://0177.0.0.1/",
        "http://127.1/",
        "http://[::1/",
        "http://[::1]x/",
        "http://[::1%25lo]/",
        "http://[1.2.3.4]/",
        "http://a.test/a\r\nb",
        "http://a.test/..",
        "http://a.test/./",
        "http://a.test/%2E%2e/",
        "http://a.test/a%2f..",
        "http://a.test/a%5C.%5Cb",
        "http://a.test/..;/",
        "http://a.test/a\\b",
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_at(url_parse(&scratch, bytes_of(cases[i]), &(url){ 0 }, NULL) == HUTCH_INVALID, __FILE__, __LINE__,
                 cases[i]);
}

/* The expected values are those of RFC 3986, section 5.4, without fragments. */
static void test_references(void)
{
    static const char *const cases[][2] = {
        { "g", "http://a/b/c/g" },      { "./g/", "http://a/b/c/g/" },  { "/g", "http://a/g" },
        { "//g", "http://g/" },         { "?y", "http://a/b/c/d;p?y" }, { "#s", "http://a/b/c/d;p?q" },
        { "", "http://a/b/c/d;p?q" },   { ".", "http://a/b/c/" },       { "../..", "http://a/" },
        { "../../../g", "http://a/g" }, { "g/../h", "http://a/b/c/h" }, { "g?y/../x", "http://a/b/c/g?y/../x" },
    };
    url base;
    CHECK(url_parse(&scratch, BYTES("http://a/b/c/d;p?q"), &base, NULL) == HUTCH_OK);
    for (size_t i = 0; i < COUNT(cases); i++) {
        url target = { 0 };
        CHECK(url_resolve(&scratch, &base, bytes_of(cases[i][0]), &target, NULL) == HUTCH_OK);
        CHECK_TEXT(target.text, cases[i][1]);
    }
}

static void test_what_is_accepted_is_its_own_spelling(void)
{
    static const char *const pieces[] = { "a", "B",  ".", "/", "%", "2e", "2F", "5c", "25",   ":",  "1",      "[",
                                          "]", "::", "@", "?", "#", ";",  "\\", " ",  "\xff", "0x", "http://" };
    uint64_t seed = 1;
    url base, once, twice = { 0 };
    for (int round = 0; round < 50000; round++) {
        buf text = { 0 };
        buf_add_text(&text, round % 2 ? "http://" : "");
        for (uint64_t left = check_random(&seed, 10); left; left--)
            buf_add_text(&text, pieces[check_random(&seed, COUNT(pieces))]);
        url_parse(&scratch, BYTES("https://a/b/c"), &base, NULL);
        if (url_resolve(&scratch, &base, buf_bytes(&text), &once, NULL) == HUTCH_OK &&
            CHECK(url_parse(&scratch, once.text, &twice, NULL) == HUTCH_OK))
            CHECK_TEXT(twice.text, once.text.ptr);
        buf_free(&text);
        arena_free(&scratch);
    }
}

static void expect_scope(ip_scope scope, const char *list)
{
    for (size_t len; *list; list += len + (list[len] == ' ')) {
        len = strcspn(list, " ");
        ip_address address;
        check_at(ip_parse((bytes){ list, len }, &address) && ip_scope_of(&address) == scope, __FILE__, __LINE__, list);
    }
}

static void test_scopes(void)
{
    expect_scope(IP_LOOPBACK, "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1");
    expect_scope(IP_LINK_LOCAL, "169.254.0.1 fe80::1 febf::1 ::ffff:a9fe:1 64:ff9b::169.254.0.1");
    expect_scope(IP_PRIVATE, "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 fc00::1 fdff::1 2002:a00:1::");
    expect_scope(IP_RESERVED, "0.0.0.0 224.0.0.1 255.255.255.255 :: ::127.0.0.1 ff02::1 2001::1 64:ff9b::7f00:1");
    expect_scope(IP_PUBLIC, "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 2600:: 64:ff9b::b00:0");
    static const char *const wrong[] = { "",        "1.2.3",         "1.2.3.256",         "01.2.3.4",         ":::",
                                         "1::2::3", "1:2:3:4:5:6:7", "1:2:3:4:5:6:7:8:9", "1:2:3:4::5:6:7:8", "12345::",
                                         "::1:",    "fe80::1%lo" };
    for (size_t i = 0; i < COUNT(wrong); i++)
        check_at(!ip_parse(bytes_of(wrong[i]), &(ip_address){ 0 }), __FILE__, __LINE__, wrong[i]);
}

int main(void)
{
    test_spellings();
    test_refusals();
    test_references();
    test_what_is_accepted_is_its_own_spelling();
    test_scopes();
    return check_summary();
}
