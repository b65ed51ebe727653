/* An audio decoder: long floating-point functions with literal pools inside them. */
#include <stb_vorbis.h>

int main(int argc, char **argv) {
    int channels = 0;
    int rate = 0;
    short *samples = NULL;
    int count = stb_vorbis_decode_filename(argv[argc - 1], &channels, &rate, &samples);
    return printf("%d samples at %d Hz\n", count, rate) < 0;
}
