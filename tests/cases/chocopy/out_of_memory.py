text: str = "ab"
print("start")
while len(text) > 0:
    text = text + text
