/* Multiplies sparse polynomials, which are linked lists of terms in order of degree. */
#include "runtime.h"

typedef struct Term { int degree, factor; struct Term *rest; } Term;

static Term *term(int degree, int factor, Term *rest) {
    Term *self = NEW(Term, 1);
    self->degree = degree;
    self->factor = factor;
    self->rest = rest;
    return self;
}

static Term *add(Term *p, Term *q) {
    Term *head = NEW(Term, 1), *last = head;
    for (; p && q; last = last->rest) {
        if (p->degree < q->degree) {
            last->rest = term(p->degree, p->factor, NULL);
            p = p->rest;
        } else if (p->degree > q->degree) {
            last->rest = term(q->degree, q->factor, NULL);
            q = q->rest;
        } else {
            last->rest = term(p->degree, (p->factor + q->factor) % 10007, NULL);
            p = p->rest;
            q = q->rest;
        }
    }
    last->rest = p ? p : q;
    return head->rest;
}

static Term *times_term(Term *p, Term *by) {
    if (!p) return NULL;
    return term(p->degree + by->degree, p->factor * by->factor % 10007, times_term(p->rest, by));
}

static Term *multiply(Term *p, Term *q) {
    Term *product = NULL;
    for (; q; q = q->rest) product = add(product, times_term(p, q));
    return product;
}

static int evaluate(Term *p) {
    int value = 0;
    for (; p; p = p->rest) value += p->factor * (p->degree + 1);
    return value;
}

int main(void) {
    int count = read_number();
    Term *product = term(0, 1, NULL);
    for (int k = 1; k <= count; k++)
        product = multiply(product, term(0, 3, term(k, k, term(2 * k + 1, 5, NULL))));
    print(evaluate(product));
    return 0;
}
