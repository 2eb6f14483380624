#include "exercise.h"

static char format[64], text[4000];

static char *digits(char *end, int count, int base) {
    while (count--) *end++ = "0123456789aBcDeF"[below(base)];
    *end = 0;
    return end;
}

static char *space_and_sign(void) {
    static const char *const starts[] = {"", "", "", "-", "+", " ", "\t\n -", "\r\v\f+"};
    return text + sprintf(text, "%s", PICK(starts));
}

/* What follows a number, and could be no part of it. */
static void finish(char *end) {
    static const char *const rests[] = {"", " 1", ",", "z", "-3"};
    strcpy(end, PICK(rests));
}

/* Shows all of the target, so that a store of the wrong size is seen. */
static void scan(void) {
    u64 target[2] = {0x5555555555555555, 0x5555555555555555};
    int taken = -1, count = sscanf(text, format, target, &taken);
    printf("%s [%s] %d %d %llx %llx\n", format, text, count, taken, target[0], target[1]);
}

static void integers(void) {
    static const struct { char length[3], most_digits; } types[] = {
        {"hh", 1}, {"h", 3}, {"", 7}, {"ll", 15}, {"j", 15}};
    int type = below(5), conversion = "diuoxX"[below(6)];
    int base = conversion == 'o' ? 8 : (conversion | 32) == 'x' ? 16 : 10;
    char *end = space_and_sign();
    if (conversion == 'i') base = "\10\12\20"[below(3)];
    int has_prefix = base == 16 && (conversion == 'i' || below(2));
    end += sprintf(end, has_prefix ? "0x" : conversion == 'i' && base == 8 ? "0" : "");
    finish(digits(end, has_prefix || below(20) ? 1 + below(types[type].most_digits) : 0, base));
    sprintf(format, "%%%.0u%s%c%%n", below(3) ? 0 : 4 + below(4), types[type].length, conversion);
    scan();
}

/* Spells the exact midpoint of two floats, or a number a hair above it. */
static char *tie(char *end) {
    union { u64 bits; double value; } number = {next64() << 41 >> 12 | 1 << 28};
    number.bits |= (u64)(870 + below(285)) << 52;
    end += sprintf(end, "%.200f", number.value);
    return below(2) ? end : end + sprintf(end, "%0*d", 1 + below(900), 1);
}

static void floats(void) {
    static const char *const specials[] = {"inf", "INFINITY", "nan", "NaN", "0", "0x0p0", ".",
        "1e99999999999", "1e-99999999999", "0e999", "4.9e-324", "2.4703282292062327e-324",
        "2.4703282292062328e-324", "1.7976931348623158e308", "1.7976931348623159e308",
        "9007199254740993", "2.2250738585072011e-308", "3.4028235677973366e38", "0x.8p-1074"};
    static const int ranges[] = {10, 50, 330};
    char *end = space_and_sign();
    int kind = below(8), base = kind == 2 ? 16 : 10;
    if (kind == 0) {
        end += sprintf(end, "%s", PICK(specials));
    } else if (kind == 1) {
        end = tie(end);
    } else {
        int whole = below(20), range = PICK(ranges) * (base == 16 ? 3 : 1);
        end = digits(end + sprintf(end, base == 16 ? "0x" : ""), whole, base);
        if (!whole || below(2)) end = digits(end + sprintf(end, "."), !whole + below(25), base);
        int exponent = below(2 * range) - range;
        if (below(4)) end += sprintf(end, base == 16 ? "p%+d" : "E%d", exponent);
    }
    finish(end);
    const char *length = below(2) ? "l" : "";
    sprintf(format, "%%%s%c%%n", length, "feEgGa"[below(6)]);
    scan();
}

static void long_doubles(void) {
    int range = below(100) ? 100 : 4990;
    char *end = digits(text + sprintf(text, "0."), 1 + below(45), 10);
    sprintf(end, "e%d", below(2 * range) - range);
    u64 halves[2];
#ifdef __riscv
    sscanf(text, "%Lf", halves);
#else
    _Float128 strtof128(const char *, char **), number = strtof128(text, 0);
    memcpy(halves, &number, 16);
#endif
    printf("%s %llx %llx\n", text, halves[1], halves[0]);
}

static void characters(void) {
    static const char *const formats[] = {"%s%n", "%3s%n", "%c%n", " %c%n", "a%s%n", "%[a-c]%n",
        "%4[^,]%n", "%[]a]%n", "%[^]-]%n", "%[-b ]%n", "%%%s%n", "a %c%n", "%2ls%n", "%lc%n",
        "%3l[ab]%n", "%c%*[abc]%n", "%c,%*s%n", "%c%*d%n", "%n", " %n"};
    char *end = text;
    for (int count = below(12); count; count--) *end++ = "aabbc ,]-%1\n"[below(12)];
    *end = 0;
    strcpy(format, PICK(formats));
    scan();
}

/* Standard input, which is longer than any buffer, holds a number and a word a line. */
static void input(void) {
    int number = 0, taken = 0, count = scanf("%d %20s%n", &number, text, &taken);
    printf("%d %d %s %d ", count, number, count == 2 ? text : "", taken);
    printf("%d\n", getchar());
}

static void round_of_exercise(void) {
    integers();
    floats();
    floats();
    if (!below(4)) long_doubles();
    characters();
    input();
}
