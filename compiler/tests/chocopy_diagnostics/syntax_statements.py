else:
    pass
if a
    a = 1
else:
    a = 2
if a: pass
while a:
a = 1
    a = 2
f(a) = 1
a += 1
break
if a = 1:
    pass
a = 1 < 2 < 3
a = b is not None
a = b == not c
a = [1, 2,]
a = [
    1,
    2
]
a = 1 if b
a = b[1:2]
