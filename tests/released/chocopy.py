xs: [str] = None
xs = ["choco", "py"]
print(xs[0] + xs[1])
