"""The argument is JSON, laid over each reply."""

import json
import sys

from wire import play, reply, send

play(lambda turn: send(reply(turn) | json.loads(sys.argv[1])))
