import json

from wire import play

play(hello=lambda _: print(json.dumps({"type": "ready"}), flush=True))
