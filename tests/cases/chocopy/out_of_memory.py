text: str = "ab"
print("start")
while True:
    text = text + text
