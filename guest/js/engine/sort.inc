/* Array.prototype.sort, making V8's comparisons. Scripts often pass `a > b ? 1 : -1`, which never says "equal", and the
 * order of their ties then depends on the algorithm. The rule that decides it: the only question ever asked is whether
 * a later item goes before an earlier one. Part of engine.c; patches/quickjs-sort.patch calls it. */

enum { SHORTEST_WITH_RUNS = 8, LONGEST_INSERTED = 64, MOST_RUNS = 40 };

static bool goes_before(const ValueSlot *later, const ValueSlot *earlier, struct array_sort_context *how)
{
    return js_array_cmp_generic(later, earlier, how) < 0;
}

/* The length of the ordered stretch at the start, which it turns round if that descends. */
static size_t take_run(ValueSlot *items, size_t count, struct array_sort_context *how)
{
    if (count < 2)
        return count;
    bool descends = goes_before(&items[1], &items[0], how);
    size_t len = 2;
    while (len < count && goes_before(&items[len], &items[len - 1], how) == descends)
        len++;
    for (size_t low = 0, high = len - 1; descends && low < high; low++, high--) {
        ValueSlot moved = items[low];
        items[low] = items[high];
        items[high] = moved;
    }
    return len;
}

static void insert_rest(ValueSlot *items, size_t sorted, size_t count, struct array_sort_context *how)
{
    for (; sorted < count; sorted++) {
        size_t low = 0, high = sorted;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (goes_before(&items[sorted], &items[middle], how))
                high = middle;
            else
                low = middle + 1;
        }
        ValueSlot moved = items[sorted];
        memmove(items + low + 1, items + low, (sorted - low) * sizeof *items);
        items[low] = moved;
    }
}

static void merge_runs(ValueSlot *items, size_t middle, size_t count, struct array_sort_context *how)
{
    if (how->exception || !goes_before(&items[middle], &items[middle - 1], how) || how->exception)
        return;
    ValueSlot *first = js_malloc(how->ctx, middle * sizeof *first);
    if (!first) {
        how->exception = 1;
        return;
    }
    memcpy(first, items, middle * sizeof *first);
    for (size_t left = 0, right = middle, at = 0; left < middle; at++)
        items[at] = right < count && goes_before(&items[right], &first[left], how) ? items[right++] : first[left++];
    js_free(how->ctx, first);
}

static void sort_as_v8(struct ValueSlot *items, size_t count, struct array_sort_context *how)
{
    size_t least = count, starts[MOST_RUNS], depth = 0;
    while (least >= LONGEST_INSERTED)
        least = (least + 1) / 2;
    for (size_t end = 0; end < count;) {
        size_t start = starts[depth++] = end, wanted = least < count - start ? least : count - start;
        size_t len = count < SHORTEST_WITH_RUNS ? 1 : take_run(items + start, count - start, how);
        insert_rest(items + start, len, wanted, how);
        end += len > wanted ? len : wanted;
        /* Each run that stays is over twice as long as the next. */
        for (; depth > 1 && (end == count || starts[depth - 1] - starts[depth - 2] <= 2 * (end - starts[depth - 1]));
             depth--)
            merge_runs(items + starts[depth - 2], starts[depth - 1] - starts[depth - 2], end - starts[depth - 2], how);
    }
}
