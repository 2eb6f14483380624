class Point(object):
    x: int = 0
    def norm(self: "Point") -> int:
        return self.x
count: int = 0
text: str = ""
things: [object] = None
points: [Point] = None
def bump(by: int):
    count = count + by
    return count
count = "one"
things = [1]
things = points = [None]
text[0] = "a"
count = cuont + 1 + missing.field[0]
count = bump
count(1)
bump()
bump(True)
Point(1)
Point().y
Point().norm
Point().x()
things.append(1)
count = 1 + "a"
things = [] + [1]
print(None == None)
print(1 is 1)
print(1 and 2)
print("a" < "b")
print(not 1)
print(count[0])
print(text[text])
while count:
    pass
for count in text:
    pass
for count in 3:
    pass
return
