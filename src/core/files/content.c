#include "core/files/content.h"

#include "core/base/mem.h"

enum { PAGE_BYTES = 64 << 10 };

/* What lies past `len` reads as zeros. */
typedef struct content_page {
    uint32_t len, capacity;
    char data[];
} page;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

size_t content_read(const content *c, uint64_t offset, char *into, size_t len)
{
    if (offset >= c->size)
        return 0;
    len = (size_t)least(len, c->size - offset);
    for (size_t done = 0; done < len;) {
        uint64_t index = (offset + done) / PAGE_BYTES;
        size_t start = (size_t)((offset + done) % PAGE_BYTES);
        size_t part = (size_t)least(len - done, PAGE_BYTES - start);
        const page *p = index < c->page_slots ? c->pages[index] : NULL;
        size_t stored = p && start < p->len ? (size_t)least(part, p->len - start) : 0;
        if (stored)
            memcpy(into + done, p->data + start, stored);
        memset(into + done + stored, 0, part - stored);
        done += part;
    }
    return len;
}

static bool make_slot(content *c, uint64_t index)
{
    if (index < c->page_slots)
        return true;
    uint64_t slots = index + 1 + index / 2;
    page **pages = slots <= SIZE_MAX / sizeof(page *) ? mem_resize(c->pages, (size_t)slots * sizeof(page *)) : NULL;
    if (!pages)
        return false;
    while (c->page_slots < slots)
        pages[c->page_slots++] = NULL;
    c->pages = pages;
    return true;
}

/* The page at `index`, with room for `end` bytes. */
static page *make_page(content *c, uint64_t index, size_t end)
{
    if (!make_slot(c, index))
        return NULL;
    page *p = c->pages[index];
    if (p && end <= p->capacity)
        return p;
    uint32_t len = p ? p->len : 0;
    uint32_t capacity = (uint32_t)(index ? PAGE_BYTES : least(p ? end * 2 : end, PAGE_BYTES));
    p = mem_resize(p, sizeof *p + capacity);
    if (p) {
        p->len = len;
        p->capacity = capacity;
        c->pages[index] = p;
    }
    return p;
}

size_t content_write(content *c, uint64_t offset, bytes data)
{
    size_t done = 0;
    while (done < data.len) {
        size_t start = (size_t)((offset + done) % PAGE_BYTES);
        size_t part = (size_t)least(data.len - done, PAGE_BYTES - start);
        page *p = make_page(c, (offset + done) / PAGE_BYTES, start + part);
        if (!p)
            break;
        if (start > p->len)
            memset(p->data + p->len, 0, start - p->len);
        memcpy(p->data + start, data.ptr + done, part);
        if (start + part > p->len)
            p->len = (uint32_t)(start + part);
        done += part;
    }
    if (done && offset + done > c->size)
        c->size = offset + done;
    return done;
}

static void shorten_page(page **slot, uint32_t len)
{
    if (!*slot || (*slot)->capacity <= len)
        return;
    (*slot)->len = (uint32_t)least((*slot)->len, len);
    page *smaller = mem_resize(*slot, sizeof(page) + len);
    if (smaller) {
        smaller->capacity = len;
        *slot = smaller;
    }
}

static void keep_slots(content *c, size_t count)
{
    while (c->page_slots > count)
        mem_free(c->pages[--c->page_slots]);
    if (!count) {
        mem_free(c->pages);
        c->pages = NULL;
        return;
    }
    page **smaller = mem_resize(c->pages, count * sizeof(page *));
    if (smaller)
        c->pages = smaller;
}

void content_resize(content *c, uint64_t size)
{
    uint64_t whole = size / PAGE_BYTES;
    uint32_t rest = (uint32_t)(size % PAGE_BYTES);
    if (size <= c->size && whole < c->page_slots) {
        if (rest)
            shorten_page(&c->pages[whole], rest);
        keep_slots(c, (size_t)whole + (rest > 0));
    }
    c->size = size;
}
