#include "exercise.h"

static char format[64], text[6000];

/* Some flags, a width and a precision, all of which the standard defines for the conversion. */
static void specify(const char *flags, int most_precise, const char *length, char conversion) {
    char *end = format + sprintf(format, "<%%");
    for (int count = below(4); count; count--) *end++ = flags[below(strlen(flags))];
    if (below(2)) end += sprintf(end, "%u", 1 + below(30));
    if (most_precise && below(3)) end += sprintf(end, ".%.0u", below(below(8) ? 20 : most_precise));
    sprintf(end, "%s%c>%%d", length, conversion);
}

/* To a stream, to a string, and to a string that is too short. A last argument shows that the one
   before it was stepped over rightly, whether it started in an odd register or an even one. */
#define SHOW(value)                                                                                \
    do {                                                                                           \
        printf("%s ", format);                                                                     \
        printf(" %d ", printf(format, value, 7));                                                  \
        printf("%d %s ", sprintf(text, format, value, 8), text);                                   \
        printf("%d %s\n", snprintf(text, below(12), format, value, 9), text);                      \
    } while (0)

static u64 awkward_integer(void) {
    u64 value = next64();
    for (int shift = below(66); shift; shift--) value >>= 1;
    return below(3) ? value : below(2) ? -value : (1ull << 63) - below(2);
}

static void integers(void) {
    static const char *const lengths[] = {"", "", "h", "hh", "l", "z", "t", "ll", "j"};
    const char *length = PICK(lengths);
    char conversion = "diuoxX"[below(6)];
    int is_signed = conversion == 'd' || conversion == 'i';
    specify(is_signed ? "-+ 0" : conversion == 'u' ? "-0" : "-#0", 400, length, conversion);
    u64 value = awkward_integer();
    if (length[0] == 'j' || !strcmp(length, "ll")) {
        SHOW(value);
    } else if (length[0] == 0 || length[0] == 'h') {
        SHOW((int)value);
    } else {
        SHOW(is_signed ? (long)(int)value : (long)(unsigned)value);
    }
}

static void doubles(void) {
    static const double round_ones[] = {0.5,    1.5,     2.5,  0.125, 0.375, 9.5,   99.5,
                                        1e5,    1e6,     1e15, 1e22,  1e23,  1e-4,  1e-5,
                                        0.9999, 9.99995, 0.1,  0.05,  100,   999999.25};
    static const u64 edges[] = {0, 1, (1ull << 52) - 1, 1ull << 52, (2047ull << 52) - 1,
                                2047ull << 52, 4095ull << 51};
    union { u64 bits; double value; } number = {next64()};
    switch (below(5)) {
    case 0: number.value = PICK(round_ones); break;
    case 1: number.bits = PICK(edges); break;
    case 2: number.bits &= 0xffffff0000000000; /* few digits, so many ties */
    case 3: number.bits = number.bits << 12 >> 12 | (u64)(1000 + below(50)) << 52;
    }
    number.bits ^= (u64)below(2) << 63;
    char conversion = "fFeEgGaA"[below(8)];
    /* glibc drops the zeros of a `%#g` that rounding takes to the next power of ten. */
    specify((conversion | 32) == 'g' ? "-+ 0" : "-+ 0#", 1100, below(2) ? "l" : "", conversion);
    SHOW(number.value);
}

static void long_doubles(void) {
    u64 halves[2] = {next64(), next64()};
    if (below(40)) halves[1] = halves[1] << 16 >> 16 | (u64)(16300 + below(200)) << 48;
    int precision = below(45), conversion = "fega"[below(4)];
#ifdef __riscv
    long double number;
    memcpy(&number, halves, 16);
    sprintf(format, "%%.%dL%c", precision, conversion);
    snprintf(text, sizeof text, format, number);
#else
    int strfromf128(char *, size_t, const char *, _Float128);
    _Float128 number;
    memcpy(&number, halves, 16);
    sprintf(format, "%%.%d%c", precision, conversion);
    strfromf128(text, sizeof text, format, number);
#endif
    printf("%s\n", text);
}

static void characters(void) {
    static const char *const words[] = {"", "a", "percent%", "a rather longer piece of text"};
    const char *word = PICK(words);
    int count = -1, width = below(20) - 10, precision = below(12) - 3;
    specify("-", 40, "", 's');
    SHOW(word);
    specify("-", 0, "", 'c');
    SHOW('x');
    specify("-", 40, "l", 's');
    SHOW(L"wide");
    printf("%*.*s|%*.*d|%%|%lc|%p|%9p|%n", width, precision, word, width, precision, 42, L'w',
           (void *)0x1234, (void *)0, &count);
    printf("%d %d %f %d %lld %d %.1f %s %#g\n", count, 2, 3.0, 4, 5ll, 6, 7.0, "on the stack", 8.0);
}

static void round_of_exercise(void) {
    integers();
    doubles();
    doubles();
    if (!below(4)) long_doubles();
    if (!below(4)) characters();
}
