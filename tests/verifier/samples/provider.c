/* What library.c imports. */
int outside_named(int x) {
    return x + 1;
}

int outside_ordinal(int x) {
    return x + 2;
}

int outside_delayed(int x) {
    return x + 3;
}
