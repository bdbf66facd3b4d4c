#include "core/tools/schema.h"

const property *schema_property(const schema *s, bytes key)
{
    for (uint32_t i = 0; i < s->property_count; i++)
        if (bytes_equal(s->properties[i].key, key))
            return &s->properties[i];
    return NULL;
}

const json *schema_default(const schema *s)
{
    const json *found = s->fallback;
    for (uint32_t i = 0; !found && i < s->parts.count; i++)
        found = schema_default(s->parts.at[i]);
    return found;
}

unsigned schema_kinds(const schema *s)
{
    unsigned kinds = s->branches.count ? 0 : KIND_ANY;
    for (uint32_t i = 0; i < s->branches.count; i++)
        kinds |= schema_kinds(s->branches.at[i]);
    for (uint32_t i = 0; i < s->parts.count; i++)
        kinds &= schema_kinds(s->parts.at[i]);
    return (kinds & s->kinds) | (s->nullable ? KIND_NULL : 0);
}
