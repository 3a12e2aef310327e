import time

from wire import play, send


def doze(_):
    send({"type": "ready"})
    time.sleep(600)


play(hello=doze)
