/* Image decoders: large switches, lookup tables and callbacks. */
#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_SIMD
#include <stb_image.h>

int main(int argc, char **argv) {
    int width = 0;
    int height = 0;
    int channels = 0;
    unsigned char *pixels = stbi_load(argv[argc - 1], &width, &height, &channels, 4);
    printf("%d x %d: %s\n", width, height, pixels ? "read" : stbi_failure_reason());
    return pixels == NULL;
}
