"""Read DIMACS CNF, and a solver's answer to it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from ...model.findings import quoted

_HEADER = re.compile(rb"p\s+cnf\s+(\d{1,18})\s+(\d{1,18})")
_LITERAL = re.compile(rb"[-+]?\d{1,18}")
_LITERALS = re.compile(rb"(?:[-+]?\d{1,18}(?:\s++|\Z))*+")
# The competitions' words, and MiniSat's.
_CLAIMS = {
    b"SATISFIABLE": True,
    b"SAT": True,
    b"UNSATISFIABLE": False,
    b"UNSAT": False,
    b"UNKNOWN": False,
    b"INDETERMINATE": False,
    b"INDET": False,
}


class BadDimacs(Exception):
    def __init__(self, line: int, message: str) -> None:
        self.line, self.message = line, message


class NoAssignment(BadDimacs):
    """The solver says that it found none."""


class Instance:
    def __init__(self, data: bytes) -> None:
        self._lines = _lines(data)
        self._header_line, text = next(self._lines, (1, b""))
        header = _HEADER.fullmatch(text)
        if header is None:
            raise _unexpected(self._header_line, text, "the header, `p cnf VARIABLES CLAUSES`")
        self.variables, self.clause_count = int(header[1]), int(header[2])

    def clauses(self) -> Iterator[tuple[int, list[int]]]:
        """Each clause with the line that it starts on. They can be read once."""
        clause: list[int] = []
        start = count = 0
        for number, text in self._lines:
            # SATLIB's files end with this, and then a 0 that is no clause.
            if text.startswith(b"%"):
                break
            for literal in _literals(number, text):
                start = start or number
                if abs(literal) > self.variables:
                    raise BadDimacs(number, f"Variable {abs(literal)} is past the header's {self.variables}.")
                if literal:
                    clause.append(literal)
                else:
                    yield start, clause
                    clause, start, count = [], 0, count + 1
        if clause:
            yield start, clause
            count += 1
        if count != self.clause_count:
            message = f"The header counts {self.clause_count} clauses, and the file has {count}. Was it cut short?"
            raise BadDimacs(self._header_line, message)


def read_assignment(data: bytes) -> dict[int, int]:
    """Each literal that is made true, with its line."""
    literals: dict[int, int] = {}
    for number, text in _lines(data):
        claim = _CLAIMS.get(text.removeprefix(b"s").strip())
        if claim is False:
            raise NoAssignment(number, f"The solver answered {quoted(text.decode())}, which no assignment can show.")
        if claim is None:
            for literal in filter(None, _literals(number, text.removeprefix(b"v").strip())):
                if -literal in literals:
                    raise BadDimacs(number, f"Variable {abs(literal)} is made both true and false.")
                literals[literal] = number
    return literals


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(data.removeprefix(BOM_UTF8).splitlines(), 1):
        if (text := line.strip()) and not text.startswith(b"c"):
            yield number, text


def _literals(number: int, text: bytes) -> Iterator[int]:
    if not _LITERALS.fullmatch(text):
        word = next(word for word in text.split() if not _LITERAL.fullmatch(word))
        raise _unexpected(number, word, "a literal, such as 7 or -7")
    return map(int, text.split())


def _unexpected(number: int, found: bytes, expected: str) -> BadDimacs:
    if b"\0" in found:
        return BadDimacs(number, "This is not plain text. Unpack the file, or save it as UTF-8.")
    return BadDimacs(number, f"Expected {expected}, and found {quoted(found[:200].decode(errors='replace'))}.")
