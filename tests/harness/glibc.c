// What a static glibc program asks of its kernel: start-up, files, the heap, time and signals.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static __thread int local = 5;

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(int argc, char **argv) {
    int a, b;
    scanf("%d %d", &a, &b);
    printf("%d %s %d %.2f\n", argc, argv[1], a + b + local, 2.5);

    FILE *file = fopen(argv[1], "w+");
    fputs("kept", file);
    fseek(file, 1, SEEK_SET);
    char text[8] = "";
    fread(text, 1, 7, file);
    fclose(file);
    printf("%s %d %d\n", text, access(argv[1], R_OK), !fopen("missing", "r") && errno == ENOENT);

    int count = 1 << 12, *numbers = malloc(1 << 20);
    for (int i = 0; i < count; i++) numbers[i] = count - i;
    numbers = realloc(numbers, 4 << 20);
    qsort(numbers, count, sizeof *numbers, compare);
    printf("%d\n", numbers[0]);
    free(numbers);

    struct timeval now;
    usleep(1000);
    printf("%d\n", gettimeofday(&now, NULL) == 0 && time(NULL) > 1 << 30 && clock() > 0);
    signal(SIGUSR1, SIG_IGN);
    printf("%d %d\n", raise(SIGUSR1), kill(getpid(), 0));
    fflush(stdout);
    if (a == 0) abort();
    return 3;
}
