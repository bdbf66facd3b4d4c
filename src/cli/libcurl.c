#include "cli/libcurl.h"

#include "core/base/bytes.h"

#include <dlfcn.h>

#define FUNCTION(name) { "curl_" #name, offsetof(libcurl, name) }

bool libcurl_load(libcurl *out)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
        FUNCTION(easy_init),           FUNCTION(easy_setopt),    FUNCTION(easy_cleanup), FUNCTION(easy_strerror),
        FUNCTION(slist_append),        FUNCTION(slist_free_all), FUNCTION(multi_init),   FUNCTION(multi_add_handle),
        FUNCTION(multi_remove_handle), FUNCTION(multi_perform),  FUNCTION(multi_poll),   FUNCTION(multi_info_read),
        FUNCTION(multi_cleanup),
    };
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; library && i < COUNT(functions); i++) {
        void *found = dlsym(library, functions[i].name);
        if (!found)
            return false;
        memcpy((char *)out + functions[i].offset, (const void *)&found, sizeof found);
    }
    return library != NULL;
}
