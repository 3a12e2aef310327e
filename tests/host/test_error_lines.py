"""The author's line, in what each language's tools print."""

import pytest

from referee.host.slips import error_line

GCC = """bot.c: In function 'choose':
bot.c:4:9: warning: unused variable 'error' [-Wunused-variable]
bot.c:2:1: note: declared here
bot.c:7:5: error: expected ';' before 'return'
bot.c:9:1: error: expected declaration
"""
TEMPLATE = """In file included from /usr/include/c++/12/algorithm:61,
                 from referee.hpp:3,
                 from bot.cpp:1:
/usr/include/c++/12/bits/stl_algo.h: In instantiation of 'void std::sort(_RAIter, _RAIter)':
bot.cpp:7:14:   required from here
/usr/include/c++/12/bits/stl_algo.h:1938:50: error: no match for 'operator-'
"""
MACRO = """In file included from bot.c:1:
referee.h:30:9: error: 'x' undeclared
bot.c:7:5: note: in expansion of macro 'EACH'
"""
RUSTC = """warning: unused import: `std::fmt`
 --> bot.rs:2:5
error[E0425]: cannot find value `x` in this scope
 --> bot.rs:7:5
"""
GO_PANIC = """panic: runtime error: index out of range [9] with length 2

goroutine 1 [running]:
main.choose(...)
\t/bot/bot.go:7 +0x1d
main.main()
\t/bot/bot.go:12 +0x25
"""
JAVA_TRACE = """Exception in thread "main" java.lang.ArithmeticException: / by zero
\tat Referee.rank(Referee.java:90)
\tat Bot.choose(Bot.java:7)
\tat Bot.main(Bot.java:12)
"""
MCS = """bot.cs(3,13): warning CS0219: The variable `y' is assigned but its value is never used
bot.cs(7,9): error CS0103: The name `x' does not exist in the current context
"""
RUBY = """bot.rb:2: warning: already initialized constant A
bot.rb:7:in `choose': undefined local variable or method `x' for main:Object (NameError)
\tfrom bot.rb:12:in `<main>'
"""
GHC = """[2 of 2] Compiling Main             ( bot.hs, bot.o )

bot.hs:3:1: warning: [-Wtabs]
bot.hs:7:10: error: Variable not in scope: x
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bot.c", GCC),
        ("bot.c", MACRO),
        ("bot.c", "bot: bot.c:7: choose: Assertion `n > 0' failed."),
        ("bot.cpp", TEMPLATE),
        ("bot.rs", RUSTC),
        ("bot.rs", "thread 'main' panicked at bot.rs:7:5:\nindex out of bounds"),
        ("bot.go", "# command-line-arguments\n./bot.go:7:2: undefined: x\n./bot.go:9:2: more"),
        ("bot.go", GO_PANIC),
        ("Bot.java", "Bot.java:3: warning: [removal] old\nBot.java:7: error: ';' expected"),
        ("Bot.java", JAVA_TRACE),
        ("bot.js", "/bot/bot.js:7\n  x(\n  ^\nSyntaxError: missing )"),
        ("bot.js", "Error: no\n    at choose (/bot/bot.js:7:9)\n    at /bot/bot.js:12:1"),
        ("my bot.js", "file:///bot/my%20bot.js:7\n"),
        ("bot.cs", MCS),
        ("bot.cs", "  at Bot.Choose (View view) [0x00001] in /bot/bot.cs:7 "),
        ("bot.rb", RUBY),
        ("bot.rb", "referee.rb:40:in `rank': no (KeyError)\n\tfrom bot.rb:7:in `choose'"),
        ("bot.hs", GHC),
        ("bot.hs", "bot: bot.hs:(7,1)-(8,20): Non-exhaustive patterns in function choose"),
        ("bot.hs", "CallStack (from HasCallStack):\n  error, called at bot.hs:7:9 in main:Main"),
        ("bot.py", '  File "/bot/bot.py", line 12, in <module>\n  File "bot.py", line 7, in f'),
        ("bot.sh", "./bot.sh: line 7: x: command not found"),
        ("bot (1).c", "bot (1).c:7:5: error: no"),
    ],
)
def test_the_authors_line_is_found(name, text):
    assert error_line(text, name) == 7


@pytest.mark.parametrize(
    "text",
    [
        "robot.c:7:5: error: no",
        "bot.cpp:7:5: error: no",
        "bot.c:7:5: warning: unused\nbot.c:2:1: note: here",
        "bot.c:(.text+0x1a): undefined reference to `f'",
        "In file included from bot.c:1:\nreferee.h:30:9: error: no",
    ],
)
def test_no_line_is_better_than_a_wrong_one(text):
    assert error_line(text, "bot.c") is None
