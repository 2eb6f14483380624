# Every call is a tail call, and which method runs is not known until then.
class Ping(object):
    other: "Ping" = None

    def hit(self: "Ping"):
        self.other.hit()

class Pong(Ping):
    def hit(self: "Pong"):
        self.other.hit()

ping: Ping = None
ping = Ping()
ping.other = Pong()
ping.other.other = ping
print(1)
ping.hit()
