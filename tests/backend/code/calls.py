# flags: --disable inline
class Node(object):
    next: "Node" = None

def depth(n: int) -> int:
    if n < 2:  # asm: no sp
        return 7  # asm: ret; no sp
    return depth(n - 1) - depth(n - 2)  # asm: sw ra

def twice(n: int) -> int:  # asm: no sp
    return n + n

# The callee leaves most registers alone, so nothing but the return address is saved.
def around(a: int, b: int, c: int) -> int:  # asm: no s0; no sw a1; no sw a2
    return twice(a) * b - c

def forward(a: int, b: int) -> int:  # asm: tail py.around; no sp
    return around(a, b, a)

# The allocator is called from out of line, where it needs no frame of the function's.
def push(rest: Node) -> Node:
    node: Node = None
    node = Node()  # asm: addi tp tp 8
    node.next = rest
    return node  # asm: ret; no sp

n: int = 0
nodes: Node = None
n = len(input())
print(depth(n) + forward(n, len(input())) + around(1, n, 3))
while n > 0:
    nodes = push(nodes)
    n = n - 1
print(nodes.next is None)
