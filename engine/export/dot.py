"""A tree as a Graphviz graph, in the cards and colours of our own picture."""

import html
import textwrap
from collections.abc import Iterator
from itertools import chain

import graphviz
import numpy as np

from engine.diagram.palette import LIGHT
from engine.diagram.text import printable
from engine.diagram.tree_colours import TreeColours
from engine.diagram.tree_text import TreeText
from engine.tree.tree import Tree
from engine.words import percent
from engine.work import NO_PROGRESS, Progress

LINE_LENGTH = 22
BAR_WIDTH = 64  # points
WIDEST_EDGE = 7.0
FONT = "Helvetica"


def dot_text(tree: Tree, progress: Progress = NO_PROGRESS, title: str = "") -> Iterator[str]:
    """The lines of the graph, each made as it is asked for."""
    colours = TreeColours(TreeText(tree), LIGHT)
    *opening, closing = _empty_graph(colours, title)
    return chain(opening, _statements(colours, progress), [closing])


def dot_graph(tree: Tree, progress: Progress = NO_PROGRESS, title: str = "") -> graphviz.Digraph:
    colours = TreeColours(TreeText(tree), LIGHT)
    graph = _empty_graph(colours, title)
    graph.body.extend(_statements(colours, progress))
    return graph


def _empty_graph(tree_colours: TreeColours, title: str) -> graphviz.Digraph:
    graph = graphviz.Digraph(
        "tree",
        graph_attr={"ordering": "out", "nodesep": "0.3", "ranksep": "0.35", "pad": "0.2"},
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": FONT, "fontcolor": LIGHT.text},
        edge_attr={"arrowhead": "none", "color": "#b6bfcc", "fontname": FONT, "fontcolor": LIGHT.text},
    )
    heading = [f'<td><font point-size="18"><b>{_lines(title, 3 * LINE_LENGTH)}</b></font></td>'] * bool(title)
    if tree_colours.tree_text.outcome is not None:
        heading.append(f"<td>{_legend(tree_colours)}</td>")
    if heading:
        graph.graph_attr.update(label=_table(heading, 4), labelloc="t", fontname=FONT, fontsize="11")
    return graph


def _statements(tree_colours: TreeColours, progress: Progress) -> Iterator[str]:
    """A line for each node and each edge. Only their labels hold users' text, which `_lines` escapes."""
    tree_text, tree = tree_colours.tree_text, tree_colours.tree_text.tree
    widths = (1 + (WIDEST_EDGE - 1) * tree.rows / tree.rows[0]).tolist()
    for node, parent in enumerate(tree.parent.tolist()):
        progress.step(node / len(tree))
        fill, border = tree_colours.leaf(node) if tree.is_leaf[node] else (LIGHT.raised, LIGHT.border)
        yield f'\t{node} [label={_card(tree_colours, node)} color="{border}" fillcolor="{fill}"]\n'
        if node:
            label = _table([f'<td><font point-size="11">{_lines(tree_text.edge(node))}</font></td>'], 3)
            yield f"\t{parent} -> {node} [label={label} penwidth={widths[node]:.2g}]\n"


def _lines(text: str, length: int = LINE_LENGTH) -> str:
    """Text for an HTML-like label. Graphviz expands backslashes in those too, and trips over a lone "]"."""
    text = printable(text)
    lines = textwrap.wrap(text, length) if len(text) > length else [text]
    return (
        html.escape("\n".join(lines) or " ")
        .replace("\\", "\\\\")
        .replace("]", "&#93;")
        .replace("\n", "<br/>")
    )


def _table(cells: list[str], padding: int) -> str:
    rows = "".join(f"<tr>{cell}</tr>" for cell in cells)
    return f'<<table border="0" cellspacing="0" cellpadding="{padding}">{rows}</table>>'


def _legend(tree_colours: TreeColours) -> str:
    tree_text = tree_colours.tree_text
    ramp = "".join(f'<td width="12" bgcolor="{shade}"></td>' for shade in tree_colours.shades[1::5])
    name, highest = _lines(tree_text.rate_name, 2 * LINE_LENGTH), _lines(percent(tree_text.scale_span[1]))
    cells = f"<td><b>{name}</b></td><td>0%</td>{ramp}<td>{highest}</td>"
    return f'<table border="0" cellspacing="0"><tr>{cells}</tr></table>'


def _card(tree_colours: TreeColours, node: int) -> str:
    tree_text, tree = tree_colours.tree_text, tree_colours.tree_text.tree
    as_leaf = bool(tree.is_leaf[node])
    cells = [f'<td><font point-size="12"><b>{_lines(tree_text.title(node, as_leaf))}</b></font></td>']
    if not (as_leaf or tree.schema.is_regression) and tree.rows[node] > 0:
        cells.append(f"<td>{_class_bar(tree_colours, node)}</td>")
    ink = LIGHT.text if as_leaf else LIGHT.muted
    for note in tree_text.notes(node, as_leaf):
        cells.append(f'<td><font point-size="10" color="{ink}">{_lines(note)}</font></td>')
    if as_leaf and (verdict := tree_text.verdict(node)):
        words = f'<font point-size="10" color="{LIGHT.surface}">{_lines(verdict)}</font>'
        cells.append(f'<td bgcolor="{LIGHT.text}">{words}</td>')
    return _table(cells, 1)


def _class_bar(tree_colours: TreeColours, node: int) -> str:
    tree, outcome = tree_colours.tree_text.tree, tree_colours.tree_text.outcome
    counts, fills = tree.stats[node], tree_colours.shades
    if outcome is not None:
        counts = np.array([counts[outcome], tree.rows[node] - counts[outcome]])
        fills = [tree_colours.outcome, tree_colours.track]
    widths = (counts.cumsum() / tree.rows[node] * BAR_WIDTH).round().astype(int)
    widths[1:] -= widths[:-1].copy()
    parts = "".join(
        f'<td width="{widths[code]}" height="4" bgcolor="{fills[code]}"></td>'
        for code in widths.nonzero()[0].tolist()
    )
    size = f'fixedsize="true" width="{BAR_WIDTH}" height="4"'  # or spare room would be shared out evenly
    return f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{parts}</tr></table>'
