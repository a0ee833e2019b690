/* The files that are built into the service: the spec and the dashboard. */
#include <string.h>

#include "server/routes/routes.h"

/* Declares a text file's content as a string. */
#define EMBED(name, path)                                                                                      \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(SPEC, "openapi.yaml");
EMBED(DASHBOARD_PAGE, "server/dashboard/index.html");
EMBED(DASHBOARD_ICON, "server/dashboard/icon.svg");
EMBED(DASHBOARD_SCRIPT, "build/dashboard/dashboard.js");
EMBED(DASHBOARD_STYLE, "build/dashboard/dashboard.css");

/* Only the service's own files and API, and with trusted types no text can become markup or code. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

static bool reply_constant(request *self, const char *type, const char *content) {
    return reply_with(self, MHD_HTTP_OK, type,
                      MHD_create_response_from_buffer(strlen(content), (void *)content, MHD_RESPMEM_PERSISTENT));
}

bool get_spec(request *self) {
    return reply_constant(self, "application/yaml", SPEC);
}

static bool reply_dashboard(request *self, const char *type, const char *content) {
    return reply_constant(self, type, content) && reply_header(self, "Content-Security-Policy", POLICY) &&
           reply_header(self, "Referrer-Policy", "same-origin");
}

bool get_dashboard(request *self) {
    return reply_dashboard(self, "text/html; charset=utf-8", DASHBOARD_PAGE);
}

bool get_dashboard_icon(request *self) {
    return reply_dashboard(self, "image/svg+xml", DASHBOARD_ICON);
}

bool get_dashboard_script(request *self) {
    return reply_dashboard(self, "text/javascript; charset=utf-8", DASHBOARD_SCRIPT);
}

bool get_dashboard_style(request *self) {
    return reply_dashboard(self, "text/css; charset=utf-8", DASHBOARD_STYLE);
}
