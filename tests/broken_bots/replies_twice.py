import os

from wire import line, play, reply

play(lambda turn: os.write(1, line(reply(turn)) * 2))
