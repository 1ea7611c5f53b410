"""Find a public template file that writes what a salted, sealed one holds.

A short answer such as "C" cannot be sought in the rendered text, where it turns up by chance. So the templates are
compared instead. Only what they write for every record counts: inside a loop, a value may be one choice among several.
"""

from collections.abc import Iterator, Mapping

from jinja2 import nodes

_SALT = nodes.Call(nodes.Name("salt", "load"), [], [], None, None)
_RECORD = nodes.Name("record", "load")
# In a folder of JSON files, a file's content is the whole record too.
_WHOLE_RECORD = [_RECORD, *(nodes.Getattr(nodes.Name("file", "load"), name, "load") for name in ("text", "bytes"))]


def files_that_give_away(trees: Mapping[str, nodes.Template]) -> Iterator[tuple[str, str]]:
    """Each such public file, with the sealed one. `trees` holds the parsed files by path."""
    written = {path: _always_written(tree) for path, tree in trees.items()}
    for sealed, expressions in written.items():
        answers = [each for each in expressions if each != _SALT]
        if _SALT not in expressions or not answers or "/reference/" not in sealed:
            continue
        if not all(isinstance(each, nodes.Output) for each in trees[sealed].body):
            continue
        for path, public in written.items():
            has_record = any(each in public for each in _WHOLE_RECORD)
            if _SALT not in public and all(each in public or (has_record and _is_field(each)) for each in answers):
                yield path, sealed


def _always_written(tree: nodes.Template) -> list[nodes.Expr]:
    pieces = (piece for each in tree.body if isinstance(each, nodes.Output) for piece in each.nodes)
    return [piece for piece in pieces if not isinstance(piece, nodes.TemplateData)]


def _is_field(expression: nodes.Expr) -> bool:
    if isinstance(expression, nodes.Getattr | nodes.Getitem):
        return expression.node == _RECORD
    return isinstance(expression, nodes.Name)
