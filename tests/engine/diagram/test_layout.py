from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.diagram.camera import Viewport
from engine.diagram.cards import Cards
from engine.diagram.layout import FAMILY_GAP, READABLE, lay_out, tidy_centres
from engine.diagram.text import LABEL, Ruler
from engine.diagram.tree_text import CardDetail, TreeText, find_nodes
from engine.diagram.view_state import Folding, levels_below, readable_depth
from engine.learn.settings import Learner
from engine.tree.shaping import counterparts, cut
from tests.drawn_trees import WORDS, awkward_trees, chain, fan, full_tree, learnt, lenses, with_outcome
from tests.tables import make_table

RULER = Ruler(lambda text, style: sum(0.3 if letter == "1" else 0.6 for letter in text) * style.size)


def whole(tree, sideways=False):
    return lay_out(Cards(tree, RULER), Folding().shown(tree), sideways)


@given(awkward_trees)
def test_nodes_keep_their_order_and_parents_are_centred(tree):
    breadth = np.random.default_rng(len(tree)).uniform(10, 200, len(tree))
    centres = tidy_centres(tree.child_count, breadth)
    for layer in tree.layers:
        assert (np.diff(centres[layer]) >= (breadth[layer][1:] + breadth[layer][:-1]) / 2 - 1e-6).all()
    for node in np.flatnonzero(~tree.is_leaf):
        children = centres[tree.children(node)]
        assert centres[node] == pytest.approx((children[0] + children[-1]) / 2, abs=1e-6)


def test_a_leaf_tucks_in_above_its_siblings_children():
    centres = tidy_centres(np.array([2, 0, 5, 0, 0, 0, 0, 0]), np.full(8, 10.0))
    assert centres.tolist() == [0, -5, 5, -15, -5, 5, 15, 25]


def test_leaves_spread_evenly_between_wide_subtrees():
    centres = tidy_centres(np.array([4, 9, 0, 0, 9] + [0] * 18), np.full(23, 10.0))
    assert centres[4] - centres[1] == pytest.approx(90 + FAMILY_GAP)
    assert centres[2] == pytest.approx(-centres[3])
    assert centres[2] - centres[1] > 20


def test_a_tree_2999_deep_is_laid_out():
    diagram = whole(chain(2999))
    assert diagram.depth == 2999
    assert (diagram.boxes[1:, 1] > diagram.boxes[diagram.parent[1:], 3]).all()


@given(awkward_trees, st.sampled_from([None, 2]), st.booleans())
def test_sizes_that_are_shared_among_nodes_are_each_nodes_own(tree, depth, has_outcome):
    tree = with_outcome(tree, 0) if has_outcome and not tree.schema.is_regression else tree
    cards = Cards(tree, RULER)
    diagram = lay_out(cards, Folding(depth=depth).shown(tree))
    for slot, node in enumerate(diagram.nodes.tolist()):
        card, label = cards.card(node, tree.is_leaf[node], diagram.folded[slot]), cards.label(node, 0)
        assert diagram.boxes[slot, 2:] - diagram.boxes[slot, :2] == pytest.approx((card.width, card.height))
        room = diagram.labels[slot, 2:] - diagram.labels[slot, :2]
        assert not slot or room == pytest.approx((label.width + 8.5, label.height + 2), abs=0.51)


def test_every_label_of_a_very_wide_split_has_room():
    tree = fan(1000, 2)
    levels = [*tree.schema.features[0].levels]
    levels[417], levels[23] = "W" * 20, "a level whose name takes several lines"
    place = replace(tree.schema.features[0], levels=tuple(levels))
    diagram = whole(replace(tree, schema=replace(tree.schema, features=(place,))))
    needed = [(block.width, block.height) for block in (diagram.cards.label(n, 0) for n in range(1, 1001))]
    assert (diagram.labels[1:, 2:] - diagram.labels[1:, :2] >= needed).all()
    assert diagram.labels[1, 3] - diagram.labels[1, 1] < 2 * LABEL.line


def test_edges_are_as_thick_as_their_share_of_rows():
    tree = lenses()
    diagram = whole(tree)
    assert tree.rows[[1, 3]].tolist() == [12, 6]
    assert diagram.thickness[1] == pytest.approx(2 * diagram.thickness[3])


@given(st.sampled_from(WORDS[:-3]), st.integers(20, 200))
def test_wrapping_loses_no_letter(text, room):
    block = RULER.wrap(text, LABEL, room)
    assert "".join(block.lines).replace(" ", "") == text.replace(" ", "")
    assert block.width <= 1.5 * room


def test_wrapping_keeps_accents_on_their_letters_and_signs_with_their_numbers():
    assert all(line[0] == "e" for line in RULER.wrap("e\u0301" * 40, LABEL, 51).lines)
    assert RULER.wrap("≤ 123456.789 or blank", LABEL, 70).lines == ("≤ 123456.789", "or blank")


def test_a_list_wraps_between_its_values():
    room = RULER.width("One year or Two", LABEL)
    assert RULER.wrap("One year or Two year", LABEL, room).lines == ("One year", "or Two year")


def test_cards_say_the_textbook_numbers():
    tree_text = TreeText(lenses(), ~CardDetail(0))
    assert tree_text.title(0, False) == "tearRate"
    assert tree_text.notes(0, False) == [
        "24 rows",
        "hard: 4",
        "no lenses: 15",
        "soft: 5",
        "100% of rows",
        "62.5% no lenses",
        "entropy 1.326",
        "gain 0.549",
        "node 1",
    ]
    assert (tree_text.edge(2), tree_text.title(2, True), tree_text.notes(2, True)[0]) == (
        "reduced",
        "no lenses",
        "12 of 12",
    )
    assert tree_text.hidden(1) == "+ 8 leaves"


def test_regression_cards_give_mean_and_spread():
    table = make_table({"x": [1, 1, 2, 2], "y": [1.0, 3.0, 10.5, 10.5]}, target_as_number=True)
    tree_text = TreeText(learnt(table, Learner.CART))
    assert (tree_text.title(1, True), tree_text.notes(1, True)) == ("2", ["± 1", "2 rows"])
    assert tree_text.scale_places(np.array([1, 2])).tolist() == [0, 1]


def test_a_large_tree_opens_as_deep_as_can_be_read():
    tree, room = full_tree(10), (900, 600)
    cards = Cards(tree, RULER)
    depth = readable_depth(cards, 0, False, room)
    fits, deeper = (lay_out(cards, Folding(depth=d).shown(tree)).scale_in(room) for d in (depth, depth + 1))
    assert fits >= READABLE > deeper


@given(awkward_trees, st.integers(0, 99))
def test_levels_below_a_node(tree, number):
    top = number % len(tree)
    assert (
        levels_below(tree, top)
        == max(tree.node_depth[node] for node in tree.walk(top)) - tree.node_depth[top]
    )


def test_counterparts_follow_the_branches():
    tree = full_tree(3)
    pruned = cut(tree, np.arange(len(tree)) == 1)
    assert counterparts(tree, pruned).tolist() == [0, 1, 2, -1, -1, 3, 4, -1, -1, -1, -1, 5, 6, 7, 8]


def test_search_finds_columns_values_and_classes():
    tree = lenses()
    tree_text = TreeText(tree)
    assert [tree_text.title(node, False) for node in find_nodes(tree_text, "PRESCR")] == ["prescript"] * 2
    assert [tree_text.title(node, True) for node in find_nodes(tree_text, "hard")] == ["hard"] * 2
    assert [tree_text.edge(node) for node in find_nodes(tree_text, " pre ")] == ["pre"] * 2
    assert find_nodes(tree_text, "zebra") == find_nodes(tree_text, "") == []
    assert find_nodes(TreeText(full_tree(4)), "12.5") == [12]


@given(st.floats(1e-6, 50), st.floats(-1e7, 1e7), st.floats(-1e7, 1e7), st.booleans())
def test_no_zoom_or_pan_loses_the_picture(zoom, dx, dy, sideways):
    viewport = Viewport(whole(full_tree(7), sideways), (480, 400))
    camera = viewport.moved(viewport.zoomed(viewport.fitted(), zoom, (10, 10)), dx, dy)
    left, top, right, bottom = camera.box_on_screen((0, 0, *viewport.diagram.size))
    assert left < 480 and top < 400 and right > 0 and bottom > 0
