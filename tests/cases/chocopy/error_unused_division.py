zero: int = 0
print("before")
1 % zero
print("after")
