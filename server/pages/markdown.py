"""Authors' Markdown as HTML that holds no markup of theirs, and loads nothing from elsewhere."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar

from .mathml import mathml

# Longer text would take seconds to render, and is shown as it was written.
_RENDERED_MAX_LENGTH = 100_000
# A short text can also grow a thousandfold: by table rows that leave their cells out, or by using one long link often.
_MOST_TOKENS, _LINKS_MAX_LENGTH = 60_000, 1_000_000
# Each level is another pass over brackets that are never closed. A list within a list takes two.
_MOST_LEVELS = 32
_FORMULA_MAX_LINES = 60
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_LINK_SCHEMES = ("http", "https", "mailto")
_EMBEDDED_IMAGE = re.compile(r"data:image/(gif|png|jpeg|webp);")
_TEXT_BLOCKS = ("paragraph", "heading", "bullet_list", "ordered_list", "blockquote", "table")
_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)


def render_markdown(text: str, files: Mapping[str, str] | None = None) -> Markup:
    """`files` gives the address of each of our own files that the text may name by a relative path."""
    if len(text) > _RENDERED_MAX_LENGTH:
        return _as_written(text)
    return _rendered(text.removeprefix("\ufeff"), tuple((files or {}).items()))


def without_title(text: str, title: str) -> str:
    """Many statements open with the Problem's title, which the page has just shown."""
    first, _, rest = text.removeprefix("\ufeff").partition("\n")
    return rest if first.strip() == f"# {title}" else text


def front_matter_as_code(text: str) -> str:
    """A Skill's file opens with YAML between two rules, which Markdown would read as a heading."""
    return _FRONT_MATTER.sub(lambda found: re.sub("(?m)^(?=.)", "    ", found[1]) + "\n", text)


@lru_cache(maxsize=64)
def _rendered(text: str, files: tuple[tuple[str, str], ...]) -> Markup:
    try:
        return Markup(_parser().render(text, {"files": dict(files)}))
    except _TooLarge:
        return _as_written(text)


def _as_written(text: str) -> Markup:
    return Markup('<pre class="wrapped" dir="auto">{}</pre>').format(text)


class _TooLarge(Exception):
    pass


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        scheme = _SCHEME.match(url)
        return not scheme or scheme[1].lower() in _LINK_SCHEMES or bool(_EMBEDDED_IMAGE.match(url))


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("js-default", {"html": False, "maxNesting": _MOST_LEVELS})
    # With neither spaces nor digits beside the signs, "$5 or $6" stays prices.
    parser.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    parser.block.ruler.at("math_block", _formula_block)
    parser.block.ruler.before("table", "few_tokens", _require_few_tokens)
    parser.core.ruler.after("block", "few_tokens", _require_few_tokens)
    parser.core.ruler.push("short_links", _require_short_links)
    parser.core.ruler.push("fit_into_page", _fit_into_page)
    parser.add_render_rule("image", _image)
    for kind in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(kind, _formula)
    return parser


def _require_few_tokens(state: Any, *_: object) -> Any:
    """A rule that matches nothing. It runs before each block, and after the last."""
    if len(state.tokens) > _MOST_TOKENS:
        raise _TooLarge


def _require_short_links(state: StateCore) -> None:
    values = (value for token in state.tokens for each in token.children or () for value in each.attrs.values())
    if sum(len(str(value)) for value in values) > _LINKS_MAX_LENGTH:
        raise _TooLarge


def _formula_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The plugin's own rule reads to the text's end for each `$$` that is never closed, which can take minutes."""
    return math_block_dollar(allow_labels=False)(state, start, min(end, start + _FORMULA_MAX_LINES), silent)


def _fit_into_page(state: StateCore) -> None:
    headings = sorted({token.tag for token in state.tokens if token.type == "heading_open"})
    for token in state.tokens:
        # A block takes no direction from text inside another block that has its own.
        if token.level == 0 and token.type.removesuffix("_open") in _TEXT_BLOCKS:
            token.attrs["dir"] = "auto"
        if token.type in ("heading_open", "heading_close"):
            # The page's own title is its only h1.
            token.tag = f"h{min(headings.index(token.tag) + 2, 6)}"
        if token.type in ("fence", "code_block", "table_open"):
            # What scrolls sideways must be reachable by keyboard.
            token.attrs["tabindex"] = 0
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")
        is_in_link = False
        for each in token.children or ():
            if each.type == "link_open":
                target = str(each.attrs["href"])
                each.attrs.update(href=_own_file(target, state.env) or target, rel="nofollow noreferrer ugc")
            is_in_link = each.type == "link_open" or (is_in_link and each.type != "link_close")
            each.meta["is_in_link"] = is_in_link


def _own_file(target: str, env: Mapping[str, Any]) -> str | None:
    files: dict[str, str] = env["files"]
    return files.get(unquote(target).removeprefix("./"))


def _image(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    source = str(tokens[index].attrs["src"])
    words = renderer.renderInlineAsText(tokens[index].children, options, env)
    if own := source if _EMBEDDED_IMAGE.match(source) else _own_file(source, env):
        return str(Markup('<img src="{}" alt="{}">').format(own, words))
    if tokens[index].meta["is_in_link"]:
        return str(Markup("Image: {}").format(words or source))
    link = Markup('<a href="{}" rel="nofollow noreferrer ugc">Image: {}</a>')
    return str(link.format(source, words or source))


def _formula(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    if tokens[index].type == "math_inline":
        return str(mathml(tokens[index].content, display=False))
    return str(
        Markup('<span class="formula" tabindex="0">{}</span>').format(mathml(tokens[index].content, display=True))
    )
