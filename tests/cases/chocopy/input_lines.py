# Berkeley's input() keeps the newline. The lines are: CRLF, empty, one character, long, unfinished.
line: str = ""
line = input()
while line != "":
    print(len(line))
    print(line == "\n" or line[len(line) - 2] == "z")
    line = input()
print(len(input()))
