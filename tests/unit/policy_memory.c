/* Links its own allocator in place of the core's, to count allocations and to fail each in turn. */
#include "core/base/mem.h"

#include "policy_fixture.h"

#include <stdlib.h>

static tools *all;
static long allocations, failing = -1;

void *mem_resize(void *block, size_t size)
{
    return allocations++ == failing ? NULL : realloc(block, size ? size : 1);
}

void *mem_alloc(size_t size)
{
    return mem_resize(NULL, size);
}

void *mem_zalloc(size_t size)
{
    void *block = mem_alloc(size);
    return block ? memset(block, 0, size) : NULL;
}

void mem_free(void *block)
{
    free(block);
}

static const char policy[] = "allow call t if c in [\"a\", $customer] and p under \"/x\" and n in $ids\n"
                             "deny call t after call pay.*\n"
                             "limit call * to 9 amount\n"
                             "limit call t to 9 n per c";

static void test_no_failure_grants_or_leaks(const json *args)
{
    const tool *t = tools_find(all, BYTES("t"));
    hutch_options options = fixture_options(policy);
    for (long nth = 0; nth == 0 || allocations >= nth; nth++) {
        allocations = 0;
        failing = nth;
        authority *auth = NULL;
        hutch_status status = authority_new(&options, all, &auth, NULL);
        CHECK(status == HUTCH_OK || status == HUTCH_NO_MEMORY);
        int allowed = 0;
        buf why = { 0 };
        for (int i = 0; auth && i < 6; i++)
            allowed += authority_admit_call(auth, t, args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW;
        CHECK(allowed == (auth ? 3 : 0)); /* a call that is denied for want of memory costs nothing */
        buf_free(&why);
        authority_free(auth);
    }
    CHECK(failing > 20);
    failing = -1;
}

static void test_an_allowed_call_allocates_nothing(const char *text, const json *args)
{
    authority *auth = fixture_authority(all, text, NULL);
    buf why = { 0 };
    for (int i = 0; i < 100; i++) {
        if (i == 2)
            allocations = 0;
        CHECK(authority_admit_call(auth, tools_find(all, BYTES("t")), args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW);
    }
    CHECK(allocations == 0);
    authority_free(auth);
}

int main(void)
{
    all = fixture_tools();
    arena a = { 0 };
    json *args = NULL;
    CHECK(json_parse(&a, BYTES("{\"c\": \"a\", \"p\": \"/x\", \"n\": 3, \"amount\": 1}"), 8, &args, NULL) == HUTCH_OK);
    test_no_failure_grants_or_leaks(args);
    test_an_allowed_call_allocates_nothing(NULL, args);
    test_an_allowed_call_allocates_nothing("allow call t if p under \"/x\"\nlimit call t to 1e9 n per c", args);
    arena_free(&a);
    tools_free(all);
    return check_summary();
}
