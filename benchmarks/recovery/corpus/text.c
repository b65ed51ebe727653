/* A lexer and a formatter: dense and sparse switches, and floating-point literals. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define STB_C_LEXER_IMPLEMENTATION
#include <stb_c_lexer.h>
#define STB_SPRINTF_IMPLEMENTATION
#include <stb_sprintf.h>

int main(int argc, char **argv) {
    const char *source = argv[argc - 1];
    char store[256];
    char line[256];
    stb_lexer lexer;
    stb_c_lexer_init(&lexer, source, source + strlen(source), store, sizeof store);
    while (stb_c_lexer_get_token(&lexer)) {
        stbsp_snprintf(line, sizeof line, "%ld %g", lexer.token, lexer.real_number);
        puts(line);
    }
    return 0;
}
