/* Constants in an index, which a compiler folds into the address of the array. */
#define OPAQUE __attribute__((noinline))

int first[4] = {1}, letters[26] = {2}, scalar = 3, years[8] = {4}, last[4] = {5};
short halves[5] = {6};

OPAQUE int by_year(long year) {
    return years[year - 1900];
}

OPAQUE int by_half(long i) {
    return halves[i];
}

OPAQUE int past_letters(long i) {
    return letters[i + 26];
}

OPAQUE int only_scalar(void) {
    return scalar;
}

int main(int argc, char **argv) {
    (void)argv;
    return by_year(argc) + by_half(argc) + past_letters(argc) + only_scalar();
}
