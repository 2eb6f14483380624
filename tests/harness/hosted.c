/* Uses each thing that the runtime gives picolibc. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((constructor)) static void before(void) { puts("constructed"); }
static void after(void) { printf("at exit"); }

int main(int argc, char **argv) {
    atexit(after);
    int *numbers = malloc(100000 * sizeof(int));
    if (argc != 2 || scanf("%d %d", numbers, numbers + 99999) != 2) return 1;
    printf("%d %.2f\n", numbers[0] + numbers[99999], numbers[0] / 8.0);

    FILE *file = fopen(argv[1], "w");
    fprintf(file, "sum %d", numbers[0] + numbers[99999]);
    fclose(file);
    file = fopen(argv[1], "r");
    char text[8] = "";
    fseek(file, 4, SEEK_SET);
    fread(text, 1, 2, file);
    printf("read back: %s\n", text);

    printf("missing: %d\n", !fopen("missing", "r") && errno == ENOENT);
    char name[400] = "";
    memset(name, 'n', sizeof name - 1);
    printf("too long: %d\n", open(name, O_RDONLY) < 0 && errno == ENAMETOOLONG);
    printf("created: %d\n", open("new", O_RDONLY | O_CREAT, 0644) >= 0);
    printf("alive: %d\n", kill(getpid(), 0) == 0 && kill(99, 0) < 0 && errno == ESRCH);
    printf("time: %d\n", time(NULL) > 1600000000 && clock() > 0);
    fputs("to stderr", stderr);
    return 3;
}
