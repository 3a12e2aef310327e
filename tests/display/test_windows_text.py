from pathlib import Path
from types import SimpleNamespace

import pytest

from referee.display.pages.paths import PathHider
from referee.display.text import windows_word


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"results\zoë-1.db", r"results\zoë-1.db"),
        ("Zoë's bot", '"Zoë\'s bot"'),
        ("a&b", '"a&b"'),
        ("", '""'),
        ("$(x)", '"`$(x)"'),
        ("my bots\\", '"my bots\\\\"'),
        ("a\x1bb", '"a$([char]27)b"'),
    ],
)
def test_a_word_is_quoted_for_powershell(word, quoted):
    assert windows_word(word) == quoted


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r'File "C:\Users\Ann O' + "'" + r'Lee\bot.py", line 1', 'File "…/bot.py", line 1'),
        (r"No such file: 'c:\\Users\\Ann Lee\\x.txt'", "No such file: '…/x.txt'"),
        ("at file:///C:/Users/Ann/main.js:3", "at file:///…/main.js:3"),
        (r"\\server\home\ann\bot.py and D:\ann\b.py", "…/bot.py and …/b.py"),
        (r"'\\\\server\\home\\ann\\bot.py'", "'…/bot.py'"),
        (r"\\?\UNC\server\ann\bot.py", "…/bot.py"),
        (r"sent '\\xff\\xfe\\x00' for 8S:H, see https://example.org/a", None),
    ],
)
def test_a_report_hides_windows_folders(text, shown):
    plan = SimpleNamespace(settings=SimpleNamespace(source=""))
    results = SimpleNamespace(path=Path("r.db"), plan=plan, versions={})
    assert PathHider(results)(text) == (shown or text)
