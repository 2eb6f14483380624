/* A freestanding start for the programs that are held to gdb. */
#ifdef __cplusplus
extern "C" {
#endif

static int counter = 1000;
char thread_locals[256] __attribute__((aligned(16)));

void stop(void) { __asm__ volatile("" : : "r"(&counter) : "memory"); }
void keep(const volatile void *object) { __asm__ volatile("" : : "r"(object) : "memory"); }
int opaque(int number) { return number; }

void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, __SIZE_TYPE__ size) {
    while (size--) ((volatile char *)to)[size] = byte;
    return to;
}

__asm__(".text\n.globl _start\n_start:\n"
        ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\n"
        "la tp, thread_locals\ncall main\nli a7, 93\necall");

#ifdef __cplusplus
}
#endif
