# Builds and drops binary trees beside one that stays: small objects, calls and the collector.
class Tree(object):
    left: "Tree" = None
    right: "Tree" = None

    def size(self: "Tree") -> int:
        return 1 if self.left is None else 1 + self.left.size() + self.right.size()

def grow(depth: int) -> Tree:
    tree: Tree = None
    tree = Tree()
    if depth > 0:
        tree.left = grow(depth - 1)
        tree.right = grow(depth - 1)
    return tree

old: Tree = None
rounds: int = 0
total: int = 0
old = grow(17)
while rounds < 3000:
    total = total + grow(6 + rounds % 7).size()
    rounds = rounds + 1
print(total + old.size())
