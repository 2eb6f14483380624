# References wait in saved registers, spill slots and stack arguments, many frames deep.
class Tree(object):
    left: "Tree" = None
    right: "Tree" = None
    label: str = ""

def build(depth: int, label: str) -> Tree:
    tree: Tree = None
    if depth == 0:
        return None
    tree = Tree()
    tree.left = build(depth - 1, label + "l")
    tree.right = build(depth - 1, label + "r")
    tree.label = label
    return tree

def labels(tree: Tree) -> str:
    return "" if tree is None else labels(tree.left) + tree.label + " " + labels(tree.right)

def rotate(n: int, a: str, b: str, c: str, d: str, e: str, f: str, g: str, h: str, i: str, j: str, k: str, l: str, m: str, o: str) -> str:
    rest: str = ""
    if n == 0:
        return ""
    rest = rotate(n - 1, b, c, d, e, f, g, h, i, j, k, l, m, o, a + "'")
    return a + b + c + d + e + f + g + h + i + j + k + l + m + o + "\n" + rest

x: str = ""
print(labels(build(3, "t")))
x = labels(build(1, "x"))
print(rotate(4, x + "a", x + "b", x + "c", x + "d", x + "e", x + "f", x + "g", x + "h", x + "i", x + "j", x + "k", x + "l", x + "m", x + "o"))
