#include "drivers/model/curl_library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static bool bind_function(void *handle, const char *name, void *slot) {
    void *address = dlsym(handle, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

const struct curl_library *curl_library_load(struct error *err) {
    static const char *const files[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
    static struct curl_library library;
    static bool loaded;
    for (size_t i = 0; i < COUNT_OF(files) && !loaded; i++) {
        void *handle = dlopen(files[i], RTLD_LAZY | RTLD_LOCAL);
#define BIND(name) &&bind_function(handle, "curl_" #name, &library.name)
        loaded =
            handle CURL_FUNCTIONS(BIND) && library.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
#undef BIND
    }
    if (!loaded)
        error_set(err, ERROR_SYSTEM, "cannot load libcurl 7.84 or later; install libcurl4");
    return loaded ? &library : NULL;
}
