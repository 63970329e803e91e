"""Every problem and every fix is written as a sentence: with a capital, and a full stop."""

import ast
import pathlib
import re

import object_detection

PACKAGE = pathlib.Path(object_detection.__file__).parent
# A name from a config or a program keeps its spelling.
STARTS_WELL = re.compile(r"[^a-z]|\w*[_.\d]\w|int8|tf\b")
VALUE = "\0"
# A value may stand for a whole sentence.
ENDS_WELL = re.compile(r"(^|[.?:])[\s\0]*$")


def texts(node):
    """The strings that an expression can be, with `VALUE` for each part that is not literal."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.JoinedStr):
        return ["".join(p.value if isinstance(p, ast.Constant) else VALUE for p in node.values)]
    if isinstance(node, ast.IfExp):
        return texts(node.body) + texts(node.orelse)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [left + right for left in texts(node.left) for right in texts(node.right)]
    return [VALUE]


def messages(node):
    if isinstance(node, ast.Call):
        if (
            re.fullmatch(
                r"([\w.]*\.)?(Input|Damaged|Unavailable|NewClasses|NotRecords)\w*Error",
                ast.unparse(node.func),
            )
            and node.args
        ):
            yield node.args[0]
        yield from (word.value for word in node.keywords if word.arg in ("problem", "fix"))
    elif isinstance(node, ast.Assign):
        target, value = node.targets[0], node.value
        are_tuples = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        pairs = zip(target.elts, value.elts, strict=False) if are_tuples else [(target, value)]
        yield from (value for name, value in pairs if ast.unparse(name) in ("problem", "fix"))


def ill_styled(source):
    return [
        (message.lineno, text)
        for node in ast.walk(ast.parse(source))
        for message in messages(node)
        for text in texts(message)
        if text and not (STARTS_WELL.match(text) and ENDS_WELL.search(text))
    ]


def test_the_check_knows_the_other_styles():
    source = 'InputError("bad.", fix=f"Use {x} " + "instead"); fix = "Set num_steps."'
    assert ill_styled(source) == [(1, "bad."), (1, "Use \0 instead")]


def test_problems_and_fixes_are_sentences():
    found = [
        f"{path.relative_to(PACKAGE)}:{line}: {text!r}"
        for path in sorted(PACKAGE.rglob("*.py"))
        for line, text in ill_styled(path.read_text(encoding="utf-8"))
    ]
    assert not found, "\n".join(found)
