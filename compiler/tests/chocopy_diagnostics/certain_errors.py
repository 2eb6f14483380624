class Node(object):
    next: "Node" = None

def factorial(n: int) -> int:
    return n * factorial(n - 1)

def is_even(n: int) -> bool:
    return not is_odd(n - 1)

def is_odd(n: int) -> bool:
    return is_even(n) if n > 0 else is_even(-n)

# These can return, or fail only for some arguments.
def count(n: int) -> int:
    return 0 if n == 0 else 1 + count(n - 1)

def last(items: [int], thing: object) -> int:
    print(thing)
    return items[len(items) - 1]

def past(items: [int]) -> int:
    return items[len(items)]

x: [int] = None
node: Node = None
x = [1, 2]
print([1])
print(x[-1])
print(x[2])
print(len(7))
print(node.next is None)
print(x[0] // (len(x) - 2))
if len(x) > 2:
    print(x[2])
print(is_even(factorial(count(last(x, 1) + past(x)))))
