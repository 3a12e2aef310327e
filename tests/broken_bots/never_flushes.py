import sys

from wire import line, play, reply

write = sys.stdout.buffer.write
play(lambda turn: write(line(reply(turn))), lambda _: write(line({"type": "ready"})))
