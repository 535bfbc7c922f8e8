"""Heats water for the shop."""


class Kettle:
    def __init__(self, limit=100):
        self.limit = limit
        self.degrees = 20

    def boil(self):
        while self.degrees < self.limit:
            self.degrees += 10
        return self.degrees
