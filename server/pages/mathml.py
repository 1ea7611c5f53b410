"""LaTeX as MathML, with only the elements and attributes that lay out a formula."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

# Nesting costs stack in the converter, so a formula's length is bounded, and so is what macros can add to it.
_FORMULA_MAX_LENGTH = 2000
_ELEMENTS = frozenset(
    [
        "math",
        "menclose",
        "merror",
        "mfrac",
        "mi",
        "mmultiscripts",
        "mn",
        "mo",
        "mover",
        "mpadded",
        "mphantom",
        "mprescripts",
        "mroot",
        "mrow",
        "ms",
        "mspace",
        "msqrt",
        "mstyle",
        "msub",
        "msubsup",
        "msup",
        "mtable",
        "mtd",
        "mtext",
        "mtr",
        "munder",
        "munderover",
        "none",
    ]
)
_ATTRIBUTES = frozenset(
    [
        "accent",
        "accentunder",
        "columnspan",
        "depth",
        "display",
        "displaystyle",
        "fence",
        "form",
        "height",
        "largeop",
        "linethickness",
        "lspace",
        "mathvariant",
        "maxsize",
        "minsize",
        "movablelimits",
        "notation",
        "rowspan",
        "rspace",
        "scriptlevel",
        "separator",
        "stretchy",
        "symmetric",
        "width",
    ]
)
_ALIGNMENT = re.compile(r"text-align: *(?:-webkit-)?(left|right)")


def mathml(latex: str, *, display: bool) -> Markup:
    """A formula that cannot be converted is shown as it was written."""
    if len(latex) <= _FORMULA_MAX_LENGTH:
        try:
            converter = LatexToMathML(fancy_error=False, max_expansions=0, allow_unreliable_rendering=True)
            formula = fromstring(converter.convert_with_local_state(latex, displaystyle=display))
            for element in formula.iter():
                _keep_only_layout(element)
            return Markup(tostring(formula, encoding="unicode", short_empty_elements=False))
        except (LatexError, ParseError, RecursionError):
            pass
    return Markup("<code>{}</code>").format(latex.strip())


def _keep_only_layout(element: Element) -> None:
    # The policy forbids style attributes, so the one style that matters becomes a class.
    alignment = _ALIGNMENT.search(element.get("style", ""))
    element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if alignment:
        element.set("class", alignment[1])
    if element.tag not in _ELEMENTS:
        element.tag = "mrow"
