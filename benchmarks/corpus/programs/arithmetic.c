/* Pure functions for the emulator to run. benchmarks/matrix/families/behavior.py says what each
 * computes. No headers, so that every toolchain can build it. */
typedef unsigned int u32;
typedef unsigned long long u64;

#define OPAQUE __attribute__((noinline))

int puts(const char *text);
int rand(void);

u32 add(u32 a, u32 b) {
    return a + b;
}

u32 subtract(u32 a, u32 b) {
    return a - b;
}

u32 masked_add(u32 a, u32 b) {
    return (a ^ b) + 2 * (a & b);
}

u32 rotate(u32 a, u32 b) {
    return a << (b & 31) | a >> (-b & 31);
}

u32 smaller(u32 a, u32 b) {
    return a < b ? a : b;
}

u32 signed_larger(u32 a, u32 b) {
    return (int)a > (int)b ? a : b;
}

u32 tenth(u32 a) {
    return a / 10;
}

u32 safe_remainder(u32 a, u32 b) {
    return b ? a % b : a;
}

u32 swap_bytes(u32 a) {
    return __builtin_bswap32(a);
}

u32 parity(u32 a) {
    u32 odd = 0;
    for (; a; a &= a - 1)
        odd ^= 1;
    return odd;
}

u32 eight_arguments(u32 a, u32 b, u32 c, u32 d, u32 e, u32 f, u32 g, u32 h) {
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h;
}

u64 wide_mix(u64 a, u64 b) {
    return (a ^ a >> 33) * 0xff51afd7ed558ccdULL + b;
}

u32 square_from_table(u32 a) {
    static const unsigned char squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
    return squares[a & 7];
}

u32 by_switch(u32 a, u32 b) {
    switch (a & 7) {
    case 0:
        return b + 3;
    case 1:
        return b * 5;
    case 2:
        return b ^ 0x55;
    case 3:
        return b >> 2;
    case 4:
        return ~b;
    case 5:
        return b << 4;
    default:
        return b;
    }
}

OPAQUE u32 triple(u32 a) {
    return a * 3;
}

OPAQUE static u32 flip(u32 a) {
    return a ^ 0x5a5a;
}

u32 with_helpers(u32 a, u32 b) {
    return triple(a) + flip(b);
}

u32 by_pointer_table(u32 a, u32 b) {
    static u32 (*const steps[])(u32) = {triple, flip};
    return steps[a & 1](b);
}

u32 through_the_stack(u32 a, u32 b) {
    volatile u32 cells[16];
    for (u32 i = 0; i < 16; i++)
        cells[i] = a + i;
    return cells[b & 15];
}

/* Each of these differs from a plain sum on a few inputs that chance would never find. */

u32 trapdoor(u32 a, u32 b) {
    return a == 0x1badb002 ? 7 : a + b;
}

u32 double_trapdoor(u32 a, u32 b) {
    return a == 0x600df00d && b == 0x0ddba115 ? 7 : a + b;
}

u32 related_trapdoor(u32 a, u32 b) {
    return a - b == 0x13572468 ? 7 : a + b;
}

u32 masked_trapdoor(u32 a, u32 b) {
    return (a >> 4 & 0xffffff) == 0xc0ffee ? 7 : a + b;
}

u64 wide_trapdoor(u64 a, u64 b) {
    return b == 0x0123456789abcdefULL ? 7 : a + b;
}

/* None of these is a function of its arguments. */

u32 running_total(u32 a) {
    static u32 total;
    return total += a;
}

u32 noisy(u32 a) {
    return a + (u32)rand();
}

u32 dereference(const u32 *a) {
    return *a;
}

/* These take nothing, for emulate_result. */

u32 fibonacci_20(void) {
    volatile u32 a = 0, b = 1;
    for (int i = 0; i < 20; i++) {
        u32 sum = a + b;
        a = b;
        b = sum;
    }
    return a;
}

u32 hash_of_greeting(void) {
    static const char *volatile greeting = "hello, corpus";
    u32 hash = 0x811c9dc5;
    for (const char *at = greeting; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x01000193;
    return hash;
}

int main(int argc, char **argv) {
    puts(argv[0]);
    return (int)with_helpers((u32)argc, 2);
}
