/* Pulls parts of the C library into a static link that no other program here uses. */
#include <glob.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <time.h>
#include <wchar.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

int main(int argc, char **argv) {
    regex_t pattern;
    glob_t found;
    if (argc < 3 || regcomp(&pattern, argv[1], REG_EXTENDED) || glob(argv[2], 0, NULL, &found))
        return 1;
    double x = 0;
    char date[64];
    time_t now = time(NULL);
    strftime(date, sizeof date, argv[1], localtime(&now));
    if (regexec(&pattern, found.gl_pathv[0], 0, NULL, 0) == 0 && swscanf(L"1", L"%lf", &x) == 1)
        wprintf(L"%f %s\n", tgamma(x) + erf(x) + atan2(x, argc) + jn(argc, x) + asinh(x), date);
    return stbi_write_png(argv[2], 4, 4, 4, date, 16);
}
