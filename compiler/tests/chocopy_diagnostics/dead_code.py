class Base(object):
    def used(self: "Base", needed_below: int) -> int:
        return 0
    def idle(self: "Base"):
        pass
class Derived(Base):
    def used(self: "Derived", needed_below: int) -> int:
        return needed_below
def lonely(n: int) -> int:
    return lonely(n)
def work(ignored: int, _on_purpose: int) -> int:
    spare: int = 0
    result: int = 0
    result = 1
    result = 2
    if result > 1:
        result = 3
    while result < 9:
        result = result + 1
    return result
    print("after return")
print(False and work(1, 2) > 0)
print(Base().used(1) if 1 < 2 else 0)
1 + 2
if True:
    pass
else:
    print("never")
while True:
    pass
print("after the loop")
