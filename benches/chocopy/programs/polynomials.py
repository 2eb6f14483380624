# Multiplies sparse polynomials, which are linked lists of terms in order of degree.
def read_number() -> int:
    number: int = 0
    digit: int = 0
    c: str = ""
    for c in input():
        digit = 0
        while digit < 10 and "0123456789"[digit] != c:
            digit = digit + 1
        if digit < 10:
            number = 10 * number + digit
    return number

class Term(object):
    degree: int = 0
    factor: int = 0
    rest: "Term" = None

    def set(self: "Term", degree: int, factor: int, rest: "Term") -> "Term":
        self.degree = degree
        self.factor = factor
        self.rest = rest
        return self

def add(p: Term, q: Term) -> Term:
    head: Term = None
    last: Term = None
    head = Term()
    last = head
    while not (p is None) and not (q is None):
        if p.degree < q.degree:
            last.rest = Term().set(p.degree, p.factor, None)
            p = p.rest
        elif p.degree > q.degree:
            last.rest = Term().set(q.degree, q.factor, None)
            q = q.rest
        else:
            last.rest = Term().set(p.degree, (p.factor + q.factor) % 10007, None)
            p = p.rest
            q = q.rest
        last = last.rest
    last.rest = q if p is None else p
    return head.rest

def times_term(p: Term, term: Term) -> Term:
    if p is None:
        return None
    return Term().set(p.degree + term.degree, p.factor * term.factor % 10007, times_term(p.rest, term))

def multiply(p: Term, q: Term) -> Term:
    product: Term = None
    while not (q is None):
        product = add(product, times_term(p, q))
        q = q.rest
    return product

def evaluate(p: Term) -> int:
    value: int = 0
    while not (p is None):
        value = value + p.factor * (p.degree + 1)
        p = p.rest
    return value

count: int = 0
k: int = 1
product: Term = None
count = read_number()
product = Term().set(0, 1, None)
while k <= count:
    product = multiply(product, Term().set(0, 3, Term().set(k, k, Term().set(2 * k + 1, 5, None))))
    k = k + 1
print(evaluate(product))
