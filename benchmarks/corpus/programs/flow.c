/* Calls and references of every shape. A function named F, and no other, uses the string
 * "used by F", and passes it to puts. No headers, so that every toolchain can build it. */
#define OPAQUE __attribute__((noinline))
#define MARK(name) puts("used by " #name)

int puts(const char *text);
int rand(void);
_Noreturn void exit(int status);
void qsort(void *items, __SIZE_TYPE__ count, __SIZE_TYPE__ size,
           int (*compare)(const void *, const void *));

OPAQUE int leaf(int x) {
    MARK(leaf);
    return x * 3;
}

OPAQUE int ends_in_tail_call(int x) {
    MARK(ends_in_tail_call);
    return leaf(x + 1);
}

OPAQUE static int only_tail_called(int x) {
    MARK(only_tail_called);
    return x ^ rand();
}

OPAQUE int only_jumps(int x) {
    return only_tail_called(x + 2);
}

OPAQUE _Noreturn void gives_up(int status) {
    MARK(gives_up);
    exit(status);
}

OPAQUE int after_no_return(int x) {
    MARK(after_no_return);
    return x - 5;
}

OPAQUE int recurses(int x) {
    MARK(recurses);
    return x < 2 ? x : recurses(x - 1) * recurses(x - 2) + 1;
}

OPAQUE int in_a_case(int x) {
    MARK(in_a_case);
    return x << 2;
}

OPAQUE int switches(int choice, int x) {
    switch (choice) {
    case 0:
        return leaf(x) + 1;
    case 1:
        return x * 77;
    case 2:
        return in_a_case(x) - 1;
    case 3:
        gives_up(x);
    case 4:
        return MARK(switches) + x;
    case 5:
        return recurses(x) ^ 9;
    case 6:
        return rand() & x;
    default:
        return -1;
    }
}

OPAQUE static int called_back(const void *a, const void *b) {
    MARK(called_back);
    return *(const int *)a - *(const int *)b;
}

OPAQUE int sorts(int x) {
    int items[3] = {x, rand(), 7};
    qsort(items, 3, sizeof items[0], called_back);
    return items[0] + MARK(sorts);
}

OPAQUE int only_from_dead_code(int x) {
    MARK(only_from_dead_code);
    return x | 64;
}

OPAQUE int never_called(int x) {
    MARK(never_called);
    return only_from_dead_code(x) + 1;
}

int main(int argc, char **argv) {
    (void)argv;
    MARK(main);
    int total = ends_in_tail_call(argc) + only_jumps(argc) + after_no_return(argc);
    return total + switches(argc, total) + sorts(total);
}
