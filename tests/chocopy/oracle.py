"""Runs ChocoPy programs on CPython, bridging the few places where the two languages differ.

Each line of standard input is a JSON pair: a program and its input. Each line of standard output
is a pair too: what the program printed, and its exit status.

The bridges: integers wrap at 32 bits, an index is never negative, `input` keeps the newline, and
errors are reported in Berkeley's words.
"""

from __future__ import annotations

import ast
import json
import sys


class Abort(Exception):
    """A run-time error, with its text and its exit status."""


def wrap(value: object) -> object:
    return (value + 2**31) % 2**32 - 2**31 if isinstance(value, int) else value


def index(value: int) -> int:
    return value if value >= 0 else sys.maxsize


def length(value: object) -> int:
    if not isinstance(value, (str, list)):
        raise Abort("Invalid argument", 1)
    return len(value)


def through(function: str, value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function, ast.Load()), [value], [])


class Bridge(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return through("_wrap", node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return through("_wrap", node) if isinstance(node.op, ast.USub) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        node.slice = through("_index", node.slice)
        return node


def run(program: str, typed: str) -> tuple[str, int]:
    printed: list[object] = []
    lines = (line + "\n" for line in typed.splitlines())

    def show(value: object) -> None:
        if not isinstance(value, (int, str)):
            raise Abort("Invalid argument", 1)
        printed.append(value)

    names = {"_wrap": wrap, "_index": index, "len": length, "print": show}
    tree = ast.fix_missing_locations(Bridge().visit(ast.parse(program)))
    code = compile(tree, "<program>", "exec")
    status = 0
    try:
        exec(code, names | {"input": lambda: next(lines, "")})
    except Abort as abort:
        text, status = abort.args
    except ZeroDivisionError:
        text, status = "Division by zero", 2
    except IndexError:
        text, status = "Index out of bounds", 3
    except (AttributeError, TypeError):
        text, status = "Operation on None", 4
    if status:
        printed.append(text)
    return "".join(f"{value}\n" for value in printed), status


for request in sys.stdin:
    print(json.dumps(run(*json.loads(request))), flush=True)
