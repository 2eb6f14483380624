def shout(word: str):
    while True:
        print(word + word)
shout("abcdefghijklmnopqrstuvwxyz")
