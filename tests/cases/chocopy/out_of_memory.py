# Nothing reads the string, but doubling it is all that ends the loop.
text: str = "ab"
print("start")
while True:
    text = text + text
