/* What the programs that exercise a C library share. They print the same with any right library, at
   either width. They need no header, and no arithmetic that RV32IM lacks. */

typedef __SIZE_TYPE__ size_t;
typedef unsigned long long u64;

int printf(const char *, ...);
int sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int scanf(const char *, ...);
int sscanf(const char *, const char *, ...);
int getchar(void);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t);
void free(void *);
void *memset(void *, int, size_t);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strchr(const char *, int);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
int atoi(const char *);

#define PICK(choices) choices[below(sizeof choices / sizeof *choices)]

static unsigned state;

/* Marsaglia's xorshift. */
static unsigned next(void) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static unsigned below(unsigned bound) { return next() % bound; }

static u64 next64(void) {
    u64 high = next();
    return high << 32 | next();
}

static void round_of_exercise(void);

/* The input starts with a seed and a number of rounds. */
int main(void) {
    int rounds;
    if (scanf("%u %d", &state, &rounds) != 2) return 1;
    state |= 1;
    while (rounds--) round_of_exercise();
    return 0;
}
