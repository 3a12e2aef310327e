import sys

from wire import line, play, reply

play(lambda turn: sys.stdout.buffer.write(line(reply(turn))))
