# A long display is allocated first, so collections see it while its elements are still being made.
def tag(n: int) -> str:
    return "#" + "0123456789"[n]

things: [object] = None
thing: object = None
things = [tag(0), 1, tag(2), 3, "4", tag(5), True, 7, tag(8), 9, 10, tag(1), 12, "13", 14, tag(5), 16, tag(7)]
for thing in things:
    print(thing)
