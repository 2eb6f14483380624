#include <stdio.h>

int main(void) {
    int count = 0;
    double number, sum = 0;
    while (scanf("%lf", &number) == 1) {
        sum += number;
        count++;
    }
    printf("the mean of %d numbers is %.2f\n", count, sum / count);
    return 0;
}
