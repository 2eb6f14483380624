print("abc"[-1])
