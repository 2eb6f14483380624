a = 007
a = 2147483648
a = 1.5
a = "open
a = "bad \q escape"
a = "café"
a = 'single'
a = b && c
a = b || c
a = !b
a = 1 / 2
a = 1; b = 2
a = 1 ¤ 2
"""Documentation
over two lines"""
if a:
        a = 1
    a = 2
