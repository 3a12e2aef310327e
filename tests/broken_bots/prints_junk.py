import os

from wire import before

before(lambda: os.write(1, b"thinking\n\xff\xfe\n\x1b[2J\x1b]0;title\x07\n{}\n7\n"), range(9999))
