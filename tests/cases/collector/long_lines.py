# A line that takes several reads stays whole while collections move it.
line: str = ""
last: str = ""
letter: str = ""
digits: int = 0
line = input()
while line != "":
    digits = 0
    for letter in line:
        if letter != "-":
            digits = digits + 1
    print(len(line) + len(last))
    print(digits)
    last = line
    line = input()
print(last)
