"""Which of a record's fields a parsed template uses, and which of them each piece of its output depends on."""

from collections.abc import Iterable

from jinja2 import nodes

# The way to a value, such as ("record", "choices", ANY_ITEM, "text").
Field = tuple[str, ...]
ANY_ITEM = "*"
# The filter by which an author says that a value is meant to be public. What it is given counts as no use.
PUBLIC = "public"
_RECORD = ("record",)


def shows(used: Field, field: Field) -> bool:
    """Whether `used` is that field, holds it, or is a part of it. One field does not show the whole record."""
    if field == _RECORD:
        return used == _RECORD
    return all(a == b or ANY_ITEM in (a, b) for a, b in zip(used, field, strict=False))


class FieldUse:
    """Variables, loops and macros are followed. Any other operation is taken to show all that it is given."""

    def __init__(self, tree: nodes.Template) -> None:
        self.used: set[Field] = set()
        # For each piece that is written: its node, and the fields in it and in the conditions around it.
        self.written: list[tuple[nodes.Node, set[Field]]] = []
        # A variable stands for a part of the record, or else for something that was worked out from these fields.
        self._variables: dict[str, Field | set[Field]] = {"line": set(), "loop": set()}
        self._walk(tree.body, set())

    def _walk(self, body: Iterable[nodes.Node], conditions: set[Field]) -> None:
        for node in body:
            if isinstance(node, nodes.Output):
                values = [each for each in node.nodes if not isinstance(each, nodes.TemplateData)]
                # Fixed text says something too, if a condition chooses it.
                for each in values or [each for each in node.nodes if each.as_const().strip()]:
                    self._write(each, self._fields(each) | conditions)
            elif isinstance(node, nodes.If):
                tests = conditions.union(*(self._use(each.test) for each in (node, *node.elif_)))
                for branch in (node.body, *(each.body for each in node.elif_), node.else_):
                    self._walk(branch, tests)
            elif isinstance(node, nodes.For):
                outside, items = dict(self._variables), self._field(node.iter)
                self._bind(node.target, (*items, ANY_ITEM) if items else self._use(node.iter))
                self._walk(node.body, conditions | self._use(node.test) if node.test else conditions)
                self._variables = outside
                self._walk(node.else_, conditions)
            elif isinstance(node, nodes.Assign):
                field = None if conditions else self._field(node.node)
                self._bind(node.target, field or self._use(node.node) | conditions, keep=bool(conditions))
            elif isinstance(node, nodes.AssignBlock):
                self._bind(node.target, self._use(node) | conditions, keep=bool(conditions))
            elif isinstance(node, nodes.Macro):
                self._variables[node.name] = self._use(node)
            else:
                self._write(node, self._fields(node) | conditions)

    def _write(self, node: nodes.Node, fields: set[Field]) -> None:
        self.used |= fields
        self.written.append((node, fields))

    def _bind(self, target: nodes.Node, value: Field | set[Field], *, keep: bool = False) -> None:
        """With `keep`, the variable may also still have its earlier value."""
        if isinstance(target, nodes.Name) and not keep:
            self._variables[target.name] = value
            return
        fields = value if isinstance(value, set) else {value}
        self.used |= fields
        for each in (target, *target.find_all(nodes.Name)):
            if isinstance(each, nodes.Name | nodes.NSRef):
                earlier = self._variables.get(each.name, set())
                self._variables[each.name] = fields | (earlier if isinstance(earlier, set) else {earlier})

    def _use(self, node: nodes.Node) -> set[Field]:
        self.used |= (fields := self._fields(node))
        return fields

    def _fields(self, node: nodes.Node) -> set[Field]:
        if field := self._field(node):
            # In a folder of JSON files, a file's content is the whole record too.
            return {field, _RECORD} if field in (("file",), ("file", "text"), ("file", "bytes")) else {field}
        children = list(node.iter_child_nodes())
        match node:
            case nodes.Filter(name=name) if name == PUBLIC:
                return set()
            # Once several choices are sorted, nothing says which of them is the answer.
            case nodes.Filter(name="sort", node=nodes.List(items=[_, _, *_]) | nodes.Add(), args=[], kwargs=[]):
                return set()
            case nodes.Name(name=name):
                value = self._variables.get(name)
                return set(value) if isinstance(value, set) else set()
            case nodes.Call(node=nodes.Name(name=name)) if name not in self._variables:
                children = children[1:]
            case nodes.Call(node=nodes.Getattr(node=owner, attr="get"), args=[nodes.Const() as key, *rest]):
                children = [nodes.Getitem(owner, key, "load"), *rest]
            case nodes.Call(node=nodes.Getattr(node=owner)):
                children[0] = owner
            case nodes.Filter(
                name="map", node=owner, kwargs=[nodes.Keyword(key="attribute", value=nodes.Const() as key)]
            ):
                if items := owner and self._field(owner):
                    return {(*items, ANY_ITEM, *str(key.value).split("."))}
        return set[Field]().union(*map(self._fields, children))

    def _field(self, node: nodes.Node) -> Field | None:
        """The part of the record that an expression names, if it does no more than that."""
        match node:
            case nodes.Name(name=name, ctx="load"):
                value = self._variables.get(name, (name,) if name in ("record", "file") else (*_RECORD, name))
                return None if isinstance(value, set) else value
            case nodes.Getattr(node=owner, attr=key) | nodes.Getitem(node=owner, arg=nodes.Const(value=key)):
                field = self._field(owner)
                return field and (*field, str(key))
        return None
