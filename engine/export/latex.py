"""A tree, or a solution or question sheet, as LaTeX. Users' words stay words, whatever signs they hold."""

import re
import textwrap
import unicodedata

from engine.diagram.figure import FigureOptions
from engine.diagram.palette import LIGHT
from engine.diagram.text import printable
from engine.diagram.tree_colours import PRINT, TreeColours
from engine.diagram.tree_text import TreeText
from engine.diagram.view_state import Folding
from engine.errors import UserError
from engine.explain.document import (
    RAISED_IN_TEX,
    Block,
    Document,
    Equation,
    Heading,
    NewPage,
    Paragraph,
    TableBlock,
    TreeFigure,
    equation_tex,
    lowered,
)
from engine.tree.tree import Tree
from engine.words import counted

DEFAULTS = FigureOptions()
MOST_LEAVES, DEEPEST = 120, 25  # TeX has no length beyond 5.75 m
MOST_UPRIGHT = 16  # leaves; a broader tree runs from left to right
LINE_LENGTH = 20

_SIGNS = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or after a line break it would start an option, as would a star
    "]": "{]}",
    "*": "{*}",
    **{
        sign: rf"\ensuremath{{{name}}}"
        for sign, name in {
            "≤": r"\leq",
            "≥": r"\geq",
            "≠": r"\neq",
            "≈": r"\approx",
            "−": "-",
            "∞": r"\infty",
        }.items()
    },
}
_LIGATURE = re.compile(r"([-,])(?=\1)")  # TeX would join -- into a dash, and ,, into a quotation mark
# What pdfLaTeX's T1 fonts have: ASCII, the letters of most of Europe, and the usual signs.
_BEYOND_PDFLATEX = re.compile("[^\x00-\x7f¡-ÿĀ-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’‚“”„†‡•…‰‹›€™←→]")
# Tried in turn for each letter that Latin Modern lacks. Every system has some of them.
_FALLBACK_FONTS = (
    "DejaVu Sans", "Arial", "Noto Sans", "Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC",
    "WenQuanYi Micro Hei", "Malgun Gothic", "Arial Unicode MS",
)  # fmt: skip
_HEADINGS = {
    1: r"{\LARGE\bfseries %s\par}\medskip",
    2: r"\section*{%s}",
    3: r"\subsection*{%s}",
    4: r"\subsubsection*{%s}",
}
_LETTERS = str.maketrans(
    {lowered(digit): rf"\textsubscript{{{digit}}}" for digit in range(10)}
    | {sign: f"${tex}$" for sign, tex in RAISED_IN_TEX.items()}
    | {"ȳ": r"$\bar{y}$", "α": r"$\alpha$", "χ": r"$\chi$"}
)
LONGEST_UNWRAPPED = 40  # characters in a table's cell


def escaped(text: str) -> str:
    """One line of text that LaTeX prints as it stands."""
    line = unicodedata.normalize("NFC", re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text))
    return _LIGATURE.sub(r"\1\\/", line.translate(str.maketrans(_SIGNS)))


def preamble(body: str) -> str:
    """The packages and fonts that this LaTeX needs, `forest` included. It goes after \\documentclass.

    Latin letters compile with any engine. Other scripts need LuaLaTeX, and pdfLaTeX then stops to say so.
    """
    packages = "\\usepackage{adjustbox}\n\\usepackage{forest}\n"
    if not _BEYOND_PDFLATEX.search(body):
        return (
            "\\usepackage{iftex}\n"
            "\\iftutex\\usepackage{fontspec}\\else\\usepackage[T1]{fontenc}\\usepackage{lmodern}\\fi\n"
            + packages
        )
    tests = "".join(
        f'\\IfFontExistsTF{{{name}}}{{\\directlua{{table.insert(spare, "{name}:mode=harf;")}}}}{{}}\n'
        for name in _FALLBACK_FONTS
    )
    return (
        "% Compile with lualatex: this text has letters that pdflatex lacks.\n"
        "\\usepackage{iftex}\n\\RequireLuaTeX\n\\usepackage{fontspec}\n\\directlua{spare = {}}\n"
        + tests
        + '\\directlua{luaotfload.add_fallback("spare", spare)}\n'
        "\\setmainfont{Latin Modern Roman}[RawFeature={fallback=spare}]\n"
        "\\setsansfont{Latin Modern Sans}[RawFeature={fallback=spare}]\n" + packages
    )


def latex_text(tree: Tree, options: FigureOptions = DEFAULTS) -> str:
    """A whole document, on a page the size of the picture."""
    body = _environment(tree, options)
    if title := options.title.strip():
        heading = (
            rf"\sffamily\bfseries\large\begin{{tabular}}{{c}}{_lines(title, 3 * LINE_LENGTH)}\end{{tabular}}"
        )
        body = f"\\begin{{tabular}}{{c}}\n{heading}\\\\[3ex]\n{body}\\end{{tabular}}\n"
    return (
        "% To use this tree in a document of your own, load the forest package and copy the body.\n"
        f"\\documentclass[border=8pt]{{standalone}}\n{preamble(body)}"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )


def forest(tree: Tree, options: FigureOptions = DEFAULTS) -> str:
    """The picture alone, for a document with `preamble`. It shrinks to fit the page."""
    limits = r"max width=\linewidth, max totalheight=0.85\textheight"
    return f"\\begin{{adjustbox}}{{{limits}}}\n{_environment(tree, options)}\\end{{adjustbox}}\n"


def _environment(tree: Tree, options: FigureOptions) -> str:
    tree_text = TreeText(tree, options.details)
    colours = TreeColours(tree_text, PRINT if options.greyscale else LIGHT, options.greyscale)
    unsplit = frozenset(range(len(tree))) - options.splits if options.splits is not None else frozenset()
    shown = Folding(options.top, options.depth, closed=options.folded | unsplit).shown(tree).tolist()
    opened = set(tree.parent[shown[1:]].tolist())
    tips, depth = len(shown) - len(opened), int(tree.node_depth[shown[-1]] - tree.node_depth[options.top])
    if tips > MOST_LEAVES or depth > DEEPEST:
        raise UserError(
            f"LaTeX can draw {MOST_LEAVES} leaves and {DEEPEST} levels, and this picture has "
            f"{counted(tips, 'leaf', 'leaves')} and {counted(depth, 'level')}. "
            "Lower its depth, or save it as PDF."
        )
    sideways = tips > MOST_UPRIGHT if options.sideways is None else options.sideways
    lines = [r"\begin{forest}", *_styles(colours, sideways)]
    waiting: list[int | str] = [options.top]  # nodes, and the brackets that close them
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            lines[-1] += node
            continue
        as_leaf = bool(tree.is_leaf[node]) or node in unsplit
        line = "[" + _card(colours, node, as_leaf, is_folded=not as_leaf and node not in opened)
        if node != options.top:
            line = f"[{{{_lines(tree_text.edge(node))}}}, branch {line}"
        lines.append("  " * int(1 + tree.node_depth[node] - tree.node_depth[options.top]) + line)
        waiting.append("]" if node == options.top else "]]")
        if node in opened:
            waiting.extend(reversed(tree.children(node)))
    used = dict.fromkeys(re.findall("(?:draw|fill)=tree([0-9A-F]{6})", "\n".join(lines)))
    definitions = [rf"\definecolor{{tree{code}}}{{HTML}}{{{code}}}%" for code in used]
    return "\n".join([*definitions, *lines, r"\end{forest}", ""])


def _styles(colours: TreeColours, sideways: bool) -> list[str]:
    """A branch's label is a node of its own, so that forest keeps labels from overlapping."""
    growth = (
        "grow'=east, parent anchor=east, child anchor=west"
        if sideways
        else "parent anchor=south, child anchor=north"
    )
    edge = _colour(colours.theme.muted)
    return [
        rf"  for tree={{{growth}, align=center, font=\sffamily\small, s sep=2mm, l=0pt, l sep=7mm,",
        f"    tier/.option=level, anchor={'center' if sideways else 'north'}, edge={{draw={edge}}}}},",
        f"  card/.style={{rounded corners=3pt, draw={_colour(colours.edge)}, fill={_colour(colours.card)}}},",
        r"  branch/.style={font=\sffamily\footnotesize, inner sep=1pt, l sep=2mm},",
    ]


def _card(colours: TreeColours, node: int, as_leaf: bool, is_folded: bool) -> str:
    tree_text = colours.tree_text
    lines = [_lines(tree_text.title(node, as_leaf), style=r"\bfseries ")]
    notes = [*tree_text.notes(node, as_leaf), *([tree_text.hidden(node)] if is_folded else [])]
    lines += [_lines(note, style=r"\footnotesize ") for note in notes]
    looks = "card"
    if as_leaf:
        fill, outline = map(_colour, colours.leaf(node))
        looks += f", fill={fill}, draw={outline}"
        if verdict := tree_text.verdict(node):
            lines.append(_lines(verdict, style=r"\footnotesize\bfseries "))
            looks += ", very thick"
    return "{" + r"\\".join(lines) + "}, " + looks


def _lines(text: str, length: int = LINE_LENGTH, style: str = "") -> str:
    """Rows of a tabular, each in a group so that forest takes no comma or equals sign for its own."""
    rows = textwrap.wrap(printable(text), length) or [""]
    return r"\\".join(f"{{{style}{escaped(row)}}}" for row in rows)


def _colour(colour: str) -> str:
    """The name under which `_environment` defines this colour."""
    return "tree" + colour[1:].upper()


def document_latex(document: Document) -> str:
    body = "\n\n".join(map(_block, document))
    lines = [
        r"\documentclass[11pt,a4paper]{article}",
        preamble(body),
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath,array,booktabs}",
        r"\setlength{\parindent}{0pt}",
        r"\setlength{\parskip}{0.5em}",
        r"\raggedright",
        r"\begin{document}",
    ]
    return "\n".join(lines) + "\n\n" + body + "\n\n\\end{document}\n"


def _words(text: str) -> str:
    """Text in which the working's own letters need no font beyond LaTeX's."""
    return escaped(text).translate(_LETTERS)


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return _HEADINGS[block.level] % _words(block.text)
    if isinstance(block, Equation):  # set in a line of text, so that a long one breaks
        return rf"\quad$\displaystyle {equation_tex(block)}$"
    if isinstance(block, TableBlock):
        return _table(block)
    if isinstance(block, TreeFigure):
        return f"\\begin{{center}}\n{forest(block.tree)}\n\\end{{center}}"
    if isinstance(block, NewPage):
        return r"\clearpage"
    is_aside = isinstance(block, Paragraph) and block.aside
    return rf"{{\small {_words(block.text)}}}" if is_aside else _words(block.text)


def _table(table: TableBlock) -> str:
    def alignment(place: int) -> str:
        if place >= table.word_columns:
            return "r"
        is_long = any(len(row[place]) > LONGEST_UNWRAPPED for row in table.rows)
        return r">{\raggedright\arraybackslash}p{0.5\linewidth}" if is_long else "l"

    head, *rows = (
        " & ".join(r"\textbf" * (at == table.marked) + f"{{{_words(cell)}}}" for cell in row) + r" \\"
        for at, row in enumerate([table.headers, *table.rows], -1)
    )
    return "\n".join(
        [
            r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.9\textheight}",
            rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(table.headers))))}}}",
            *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{adjustbox}",
        ]
    )
