thing: object = None
thing = [1]
print(thing)
