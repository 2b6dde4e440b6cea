"""Laying out, painting and moving about large trees, in a view of 1280 x 800.

The peer is Orange's Tree Viewer where ORANGE_PYTHON names the Python of an environment that has Orange, PyQt
and psutil. Otherwise it is a QGraphicsScene with an item for each node, given our layout.
"""

import json
import os
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication, QGraphicsScene, QGraphicsView

from benchmarks.measure import Figure, best_time, seconds
from engine.arrays import Floats
from engine.diagram.camera import OVERVIEW_BELOW
from engine.diagram.layout import Diagram
from engine.learn.learners import fit
from engine.learn.settings import Settings
from engine.table.schema import Field, Kind
from engine.table.table import Column, Table
from engine.tree.tree import Tree
from gui import theme
from gui.viewer.canvas import rect_of
from gui.viewer.view import TreeView
from gui.workspace import Workspace

VIEW = 1280, 800
FRAME = 0.016
MEGABYTE = 2**20


def noisy_cells(rows: int) -> Floats:
    """Ten numbers and a class."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 10))
    return np.column_stack((numbers, numbers[:, :4].sum(axis=1) + random.normal(0, 2, rows) > 0))


def tree_of(cells: Floats, nodes: int) -> Tree:
    features = [
        Column(Field(f"x{place}", Kind.NUMERIC), values.copy()) for place, values in enumerate(cells.T[:-1])
    ]
    target = Column(Field("y", Kind.CATEGORICAL, ("no", "yes")), cells[:, -1].astype(np.int8))
    table = Table("noise", (*features, target), "y")
    tree = fit(table, table.labelled_rows, Settings(prune=False, max_leaves=nodes // 2 + 1)).predictor
    assert isinstance(tree, Tree) and len(tree) >= nodes
    return tree


def unfold(view: TreeView, workspace: Workspace, tree: Tree) -> None:
    view.set_tree(None)
    view.set_tree(tree)
    view.show_depth(tree.depth)
    while workspace.jobs.running:
        QApplication.processEvents()
        time.sleep(0.001)
    assert view.canvas.diagram is not None and len(view.canvas.diagram) == len(tree)
    view.canvas.fit(glide=False)
    view.repaint()


def orange_cost(python: str, cells: Floats) -> tuple[str, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "cells.npy"), cells)
        command = [python, "-I", str(Path(__file__).with_name("orange_probe.py")), f"{folder}/cells.npy"]
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), folder)
        output = subprocess.run(command, check=True, capture_output=True, env=os.environ | homes).stdout
    cost = json.loads(output.splitlines()[-1])
    return f"Orange ({cost['nodes']:,} nodes)", cost["seconds"], cost["bytes"]


def item_view(diagram: Diagram) -> QGraphicsView:
    view = QGraphicsView()
    view.setScene(scene := QGraphicsScene(view))
    boxes = [rect_of(box) for box in diagram.boxes.tolist()]
    for node, box, parent in zip(diagram.nodes.tolist(), boxes, diagram.parent.tolist(), strict=True):
        scene.addLine(box.center().x(), box.top(), boxes[parent].center().x(), boxes[parent].bottom())
        scene.addRect(box)
        title = diagram.cards.tree_text.title(node, bool(diagram.tree.is_leaf[node]))
        scene.addSimpleText(title).setPos(box.topLeft())
    view.resize(*VIEW)
    view.fitInView(scene.itemsBoundingRect())
    view.grab()
    return view


def cost_of(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and how much the process has grown while the result is held."""
    memory, start = psutil.Process().memory_info().rss, time.perf_counter()
    _held = work()
    return time.perf_counter() - start, psutil.Process().memory_info().rss - memory


def opening(view: TreeView, workspace: Workspace) -> Iterator[Figure]:
    cells = noisy_cells(34_000)
    tree = tree_of(cells, 10_000)
    _, grown = cost_of(lambda: unfold(view, workspace, tree))
    taken = best_time(lambda: unfold(view, workspace, tree))
    tracemalloc.start()  # memory that training has freed would hide some of the growth
    unfold(view, workspace, tree)
    memory = max(grown, tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()

    if python := os.environ.get("ORANGE_PYTHON"):
        peer, peer_time, peer_memory = orange_cost(python, cells)
    else:
        peer = "QGraphicsScene, without layout"
        peer_time, peer_memory = cost_of(lambda: item_view(view.canvas.viewport.diagram))
    what = f"Lay out and paint {len(tree):,} nodes, all unfolded"
    ratio = f"{peer_time / taken:.1f}x faster"
    yield Figure(what, seconds(taken), f"{peer} {seconds(peer_time)}", ratio, "≤ 0.25 s", taken <= 0.25)
    ours, theirs = (f"{amount / MEGABYTE:.0f} MB" for amount in (memory, peer_memory))
    yield Figure("Memory for that", ours, f"{peer} {theirs}", "", "≤ 30 MB", memory <= 30 * MEGABYTE)


def frames(what: str, view: TreeView, moves: list[Callable[[], object]], peer: str = "") -> Figure:
    times = []
    for move in moves:
        start = time.perf_counter()
        move()
        view.canvas.update()
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    median, slow = np.percentile(times, [50, 95])
    ours = f"median {seconds(median)}, 95th percentile {seconds(slow)}"
    return Figure(what, ours, peer, "", "≤ 16 ms", bool(slow <= FRAME))


def moving(view: TreeView, workspace: Workspace) -> Iterator[Figure]:
    tree = tree_of(noisy_cells(175_000), 50_000)
    unfold(view, workspace, tree)
    canvas, diagram = view.canvas, view.canvas.viewport.diagram
    items = item_view(diagram)
    peer = f"QGraphicsScene {seconds(best_time(items.grab))} when fitted"
    del items

    # Towards the middle of the fullest depth, where a view holds the most cards.
    fullest = max(tree.layers, key=lambda layer: layer.stop - layer.start)
    point = tuple(diagram.boxes[(fullest.start + fullest.stop) // 2, :2])

    def at(zoom: float) -> None:
        canvas.look(canvas.viewport.holding(point, canvas.viewport.middle, zoom), glide=False)

    zooms = np.geomspace(canvas.viewport.fitted_zoom, 2, 120).tolist()
    what = f"A frame of {len(tree):,} nodes"
    yield frames(f"{what}, zooming from fitted to 200%", view, [partial(at, zoom) for zoom in zooms], peer)
    for zoom in (0.01, 0.1, OVERVIEW_BELOW, 1.0):
        at(zoom)
        yield frames(f"{what}, panning at {zoom:.0%}", view, [partial(canvas.pan, -25, 0)] * 80)

    view.show_depth(3)
    leaves = np.random.default_rng(0).choice(np.flatnonzero(tree.is_leaf), 60)
    paths = [dict.fromkeys(tree.path_to(leaf), 1.0) for leaf in leaves]
    yield frames("Unfold and light another path in it", view, [partial(view.light, path) for path in paths])


def run(tables: Path | None) -> Iterator[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    theme.install(QApplication([]))
    workspace = Workspace()
    view = TreeView(workspace)
    theme.apply_style(view)
    view.resize(*VIEW)
    view.show()
    unfold(view, workspace, tree_of(noisy_cells(100), 10))  # fonts are loaded once, for any tree
    QApplication.processEvents()
    yield from opening(view, workspace)
    yield from moving(view, workspace)
