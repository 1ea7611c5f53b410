"""Read the YAML at the top of a `SKILL.md`."""

import re
from typing import Any

from .limits import FRONTMATTER_MAX_LENGTH, mebibytes
from .reader import Reader

_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
# A key and ordinary words, with no sign that has a meaning in YAML.
_PLAIN_LINE = re.compile(r"([a-z][a-z_-]{0,63}): (\w[\w ,.;'()/?!-]*)(?<! )\r?\n")


def read_frontmatter(reader: Reader, path: str, text: str) -> dict[str, Any] | None:
    match = _FRONTMATTER.match(text[:FRONTMATTER_MAX_LENGTH])
    if match is None:
        limit = mebibytes(FRONTMATTER_MAX_LENGTH)
        message = f"line 1: Start the file with its name and description between two '---' lines, within {limit}."
        if "\r" in text and "\n" not in text:
            message = "line 1: The lines end in a bare CR. Save the file with LF or CRLF line ends."
        reader.error(path, "", "schema_violation", message)
        return None
    return plain_fields(match[1]) or _yaml_fields(reader, path, match[1])


def plain_fields(frontmatter: str) -> dict[str, str] | None:
    """The fields, if every line is plain. Most are, and importing yaml would add a tenth to a short command's time."""
    fields, position = {}, 0
    while line := _PLAIN_LINE.match(frontmatter, position):
        fields[line[1]], position = line[2], line.end()
    return fields if position == len(frontmatter) else None


def _yaml_fields(reader: Reader, path: str, frontmatter: str) -> dict[str, Any] | None:
    import yaml

    try:
        # BaseLoader keeps `no` and `1.10` as the text that the author wrote.
        fields = yaml.load(frontmatter, yaml.BaseLoader)
        return fields if isinstance(fields, dict) else {}
    except yaml.MarkedYAMLError as error:
        line, cause = error.problem_mark.line + 2 if error.problem_mark else 1, error.problem
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        line, cause = 1, "it holds a character that YAML forbids, or is nested too deeply"
    cure = "Put a value that holds ': ' or starts with a symbol in double quotes, and indent with spaces."
    reader.error(path, "", "schema_violation", f"line {line}: The frontmatter is not YAML: {cause}. {cure}")
    return None
