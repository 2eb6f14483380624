/* After each `stop()` come the expressions to show there. Those that gdb gets wrong at some
   level, such as thread-locals, have their values beside them. */
void stop(void);
void keep(const volatile void *);
int opaque(int);

enum Sign { MINUS = -1, PLUS = 1 };
enum Mask { LOW = 1, HIGH = 0x80000000u };
typedef struct Flags {
    unsigned low : 3;
    int negative : 5;
    unsigned middle : 9;
    _Bool on : 1;
    signed char tiny : 3;
    enum Sign sign : 2;
    unsigned long long wide : 40;
} Flags;
struct __attribute__((packed)) Packed { unsigned char first : 3; int across : 31; short last; };
struct Node { int key; struct Node *next; union { int whole; short halves[2]; }; };
struct Counted { int capacity, length, items[]; };
struct Pair { int left, right; };

Flags flags = {6, -9, 300, 1, -2, MINUS, 0xfedcba9876};
struct Packed packed = {5, -123456789, -2};
struct Node tail = {2, 0, {0x00030004}}, head = {1, &tail, {7}};
struct Counted counted = {8, 2, {4, 5}};
enum Sign sign = MINUS;
enum Mask mask = HIGH;
static int counter = 7;
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
long long big = -0x100000002LL;
unsigned long long huge = 0xffffffffffffffffULL;
unsigned char byte = 200;
short little = -300;
float single = 1.5f;
double twice = -2.25;
long double extended = 3.5L;
_Complex double rotation = 1.5 + 2.5i;
const char *greeting = "hello";
char word[] = "abc";
static const int constant = -17;
static const double half = 0.5;
__thread int first_local, second_local;

static inline __attribute__((always_inline)) int inlined(int given) {
    static int calls = 40;
    int doubled = given * 2;
    keep(&calls);
    stop(); //? given; doubled; calls
    return doubled + opaque(given);
}

__attribute__((noinline)) int forgets(int lost, long long pair, double real) {
    int result = opaque(lost + (int)pair);
    stop(); //? lost; pair; real; result
    return result;
}

__attribute__((noinline)) int sized(int rows) {
    int row[rows], table[rows][rows - 1];
    for (int i = 0; i < rows; i++) row[i] = table[i][0] = table[i][1] = 10 + i;
    keep(row), keep(table);
    stop(); //? row = {10, 11, 12}; table = {{10, 10}, {11, 11}, {12, 12}}; sizeof row
    keep(row), keep(table);
    return rows;
}

int main(void) {
    static __thread short inner_local;
    first_local = 9, second_local = -8, inner_local = 3;
    keep(&counter), keep(&inner_local);
    stop(); //? flags; packed; head.next->key; tail.halves; tail.whole; counted.capacity; sign; mask
    stop(); //? counter; grid; big; huge; byte; little; single; twice; extended; rotation; word
    stop(); //? constant; half; first_local = 9; second_local = -8; *greeting; flags.negative * 2
    stop(); //? big / 3; huge >> 60; byte - 201; (short)70000; (int)twice; single * 2; PLUS
    stop(); //? grid[0][1]@3; *head.next->halves@2; sizeof(Flags); sizeof(struct Node *); 1 - 2 < mask
    stop(); //? ((struct Pair *)grid)[1]; *(unsigned *)&single; &grid[1][1] - grid[0]; *(grid[1] + 2)

    Flags copy = {1, -1, 2, 0, 3, PLUS, 5};
    struct Pair split = {opaque(3), 4};
    int number = opaque(11);
    const long long fixed = -5;
    const float quarter = 0.25f;
    stop(); //? copy; split; number; fixed = -5; quarter; inner_local = 3
    {
        int number = opaque(12), counter = opaque(13);
        stop(); //? number; counter
        opaque(number + counter);
    }
    opaque(split.left + number + constant);
    inlined(opaque(21));
    forgets(opaque(31), 0x200000001LL, 6.5);
    sized(opaque(3));
    return 0;
}
