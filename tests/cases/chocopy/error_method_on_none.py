# The receiver is checked before the arguments are evaluated.
class A(object):
    def m(self: "A", x: object):
        pass

a: A = None
a.m(print("argument"))
