/* Code on which a careless analysis verifies what is false, or refutes what is true. */
#include <stdio.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noinline))

OPAQUE int first(int x) {
    return puts("first") + x;
}

OPAQUE int second(int x) {
    return puts("second") - x;
}

OPAQUE int hidden(int x) {
    return puts("hidden") * x;
}

int (*hook)(int) = first;
volatile long distance;

OPAQUE void redirect(int (**pointer)(int)) {
    *pointer = second;
}

OPAQUE int through_a_variable(int x) {
    return hook(x) + 1;
}

OPAQUE int through_a_changed_local(int x) {
    int (*pointer)(int) = first;
    redirect(&pointer);
    return pointer(x) + 1;
}

OPAQUE int through_arithmetic(int x) {
    return ((int (*)(int))((char *)first + distance))(x) + 1;
}

OPAQUE void wrapper(void *memory) {
    free(memory);
}

OPAQUE __attribute__((cold)) void complain(int x) {
    fprintf(stderr, "%d\n", x);
}

OPAQUE int has_cold_part(int x) {
    int y = first(x);
    if (y == 12345) {
        complain(y);
        complain(x);
        y = second(y);
    }
    return y + first(y);
}

OPAQUE int has_frameless_cold_part(int x) {
    if (x == 54321)
        abort();
    return x + 1;
}

OPAQUE void clean_up(int *x) {
    printf("%d\n", *x);
}

OPAQUE int cleans_up_on_exceptions(int x) {
    __attribute__((cleanup(clean_up))) int guarded = x;
    first(guarded);
    exit(0);
}

int table[64];

OPAQUE int indexes(int i) {
    return table[i];
}

int main(int argc, char **argv) {
    redirect(&hook);
    wrapper(argv[argc]);
    return through_a_variable(argc) + through_a_changed_local(argc) + through_arithmetic(argc) +
           has_cold_part(argc) + has_frameless_cold_part(argc) + indexes(argc) +
           cleans_up_on_exceptions(argc);
}
