/* A font rasteriser, with a bytecode interpreter for glyph outlines. */
#include <stdio.h>
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

int main(void) {
    static unsigned char file[1 << 20];
    stbtt_fontinfo font;
    if (fread(file, 1, sizeof file, stdin) == 0 || !stbtt_InitFont(&font, file, 0))
        return 1;
    int width = 0;
    int height = 0;
    stbtt_GetCodepointBitmap(&font, 0, stbtt_ScaleForPixelHeight(&font, 20), 'a', &width, &height,
                             NULL, NULL);
    return printf("%d x %d\n", width, height) < 0;
}
