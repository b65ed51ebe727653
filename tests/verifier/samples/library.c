/* A small library with no headers, so that it builds for any target. */
extern int outside_named(int);
extern int outside_ordinal(int);
extern int outside_delayed(int);

static int hidden_helper(int x) {
    return x * 3 + 1;
}

int sample_counter = 7;
const char sample_banner[] = "a sample library for the readers";
int (*sample_table[])(int) = {hidden_helper, outside_named};

int sample_add(int a, int b) {
    return a + b + sample_counter;
}

int sample_call(int x) {
    return outside_named(x) + outside_ordinal(x) + outside_delayed(x) + sample_table[x & 1](x);
}

int sample_nameless(void) {
    return 42;
}

#ifdef _WIN32
void *__stdcall __delayLoadHelper2(void *descriptor, void *slot) {
    return descriptor ? slot : 0;
}
#endif
