// Compiled twice, once with `WITH_MAIN`. Each object has a copy of what comes first.
inline int calls = 0;
inline int seed() { return 10 * ++calls; }
inline int base = seed();

template <class T> int next() {
    static int count = base;
    return ++count;
}

int other();

#ifdef WITH_MAIN
thread_local int local = 3;
static int late = seed();

int main() { return next<int>() + other() + base + late + local; }
#else
int other() { return next<int>(); }
#endif
