from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from data.examples import load_example
from engine.evaluate.model import Method, Model, Validation
from engine.evaluate.training import train_model
from engine.export.page import page_text
from engine.learn.settings import Learner, Settings
from engine.storage.saved_files import load_model, save_model
from engine.table.schema import Field, Kind
from engine.table.table import Column
from engine.table.weights import with_weight
from engine.tree.decision import Decision
from engine.tree.routing import decision_path, tree_proba
from gui.viewer.image_files import svg_text
from tests.exported import (
    DECISIONS,
    LEARNERS,
    answers_of,
    chain,
    grown,
    hostile_tree,
    page_of,
    rows_of,
    with_decision,
)
from tests.random_trees import probing_cases, random_tree
from tests.tables import make_table

pytestmark = pytest.mark.usefixtures("qapp")


class Parts(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("src", "href", "action"))]

    def handle_data(self, data):
        self.texts.append(data)


def test_it_holds_the_picture_scores_rules_and_form_and_fetches_nothing():
    table, settings, validation = load_example("lenses")
    page = "".join(page_text(train_model(table, settings, validation), svg_text))
    parts = Parts(page)
    assert {"svg", "form"} <= set(parts.tags)
    assert {"62.5%", "tearRate is reduced", "12 of 12", "Really"} <= set(parts.texts)
    assert any("not for prescribing" in text for text in parts.texts)
    assert parts.addresses == ["data:,", "#result"]
    assert "default-src 'none'" in page


def test_the_users_words_add_no_markup():
    words = ["</script><script>", "<b>x</b>", "<!--"]
    parts = Parts(page_of(grown({"</title><u>": words, "<img src=x>": words}, Learner.ID3)))
    plain = Parts(page_of(grown({"x": list("abc"), "y": list("abc")}, Learner.ID3)))
    in_picture = ("g", "text", "rect", "path", "circle", "ellipse")
    assert [tag for tag in parts.tags if tag not in in_picture] == [
        tag for tag in plain.tags if tag not in in_picture
    ]
    assert "Predicting <img src=x>" in parts.texts


def test_a_huge_tree_is_drawn_folded_and_keeps_every_rule():
    page = page_of(chain(500))
    assert page.count('data-node="') < 410
    assert "The first 199 of 500 levels" in page
    assert page.count('<tr id="rule-') == 501


def test_an_example_s_caution_stays_with_its_saved_model(tmp_path):
    save_model(train_model(*load_example("lenses")), tmp_path / "m.json")
    save_model(load_model(tmp_path / "m.json"), tmp_path / "m.json")
    assert "".join(page_text(load_model(tmp_path / "m.json"), svg_text)).count("not for prescribing") == 1


BROWSER_TREES = {
    **{f"hostile {learner}": lambda learner=learner: hostile_tree(4, learner) for learner in LEARNERS},
    **{f"random {seed}": lambda seed=seed: random_tree(seed, LEARNERS[seed % 4]) for seed in range(8)},
    **{f"numbers {seed}": lambda seed=seed: random_tree(seed, regression=True) for seed in range(2)},
    **{
        f"hostile, {kind}": lambda kind=kind: with_decision(hostile_tree(4, Learner.C45), kind)
        for kind in DECISIONS[1:]
    },
    "41 levels": lambda: grown(
        {"x": [f"level {n}" for n in range(41)], "y": ["abc"[n % 3] for n in range(41)]}
    ),
    "one leaf": lambda: grown({"x": [1, 2], "y": ["a", "a"]}),
}


@pytest.mark.parametrize("name", BROWSER_TREES)
def test_the_form_in_a_browser_answers_as_the_model_does(browser, name):
    tree = BROWSER_TREES[name]()
    cases = probing_cases(tree, 40)
    rows, fields = rows_of(tree, cases), tree.schema.features
    browser.open(page_of(tree))
    seen = browser.fill(
        *(
            {
                f.name: "" if row[f.name] is None else f.labels.get(row[f.name], str(row[f.name]))
                for f in fields
            }
            for row in rows
        )
    )
    used = [fields[column].name for column in tree.used_columns]
    outputs, answers = tree_proba(tree, cases), answers_of(tree, cases)
    for place, (row, shown) in enumerate(zip(rows, seen, strict=True)):
        if used and all(row[column] is None for column in used):
            assert "Fill in what you know" in shown["text"]
            continue
        np.testing.assert_allclose(shown["outputs"], outputs[place], rtol=1e-9, atol=1e-15)
        assert tree.schema.is_regression or shown["answer"] == answers[place]
        assert set(shown["lit"]) == set(decision_path(tree, [values[place] for values in cases]))


def shown_for(browser, tree, text, **options):
    browser.open(page_of(tree), **options)
    return browser.fill({"x": text})[0]


def test_the_answer_is_in_plain_words(browser):
    tree = grown({"x": [1.5] * 4 + [9.5] * 2, "Survived": list("000101")})
    assert shown_for(browser, tree, "1")["text"].startswith("Survived: no, 75%")
    assert "a tie between no and yes" in shown_for(browser, tree, "9")["text"]
    text = shown_for(browser, replace(tree, decision=Decision(outcome=1, cutoff=0.2)), "1")["text"]
    assert text.startswith("Survived: 25% chance of yes")
    assert "The answer: yes" in text and "from a chance of 20%" in text
    text = shown_for(browser, grown({"x": [1.5, 1.5, 9.5], "price": [10.5, 14.5, 99.5]}), "1")["text"]
    assert text.startswith("price: about 12.5") and "Give or take 2." in text


def test_text_that_could_mean_two_things_says_how_it_was_read(browser):
    tree = grown({"x": [10.5, 20_000.5], "y": ["low", "high"]})
    shown = shown_for(browser, tree, "15.024", locale="de-DE")
    assert (shown["answer"], shown["remarks"]) == ("low", ["Read as 15,0240, with decimals. I mean 15024"])
    assert (
        browser.run("document.querySelector('.remark button').click(), byId('class').textContent") == "high"
    )
    assert shown_for(browser, tree, "$30,000")["remarks"][0].startswith("Read as 30000.")
    days = grown({"x": Column(Field("x", Kind.DATE), np.array([0, 1e9])), "y": ["a", "b"]})
    assert shown_for(browser, days, "01/02/2024", locale="de-DE")["remarks"] == ["Read as 1 February 2024."]
    assert shown_for(browser, days, "01/02/2024")["remarks"] == ["Read as 2 January 2024."]
    assert "needs a real date" in shown_for(browser, days, "2023-02-30")["remarks"][0]


def large_tree():
    random = np.random.default_rng(0)
    return grown({"x": np.arange(900) + 0.5, "y": random.choice(["a", "b"], 900).tolist()})


# Whether the middle of an element is on the screen, with nothing over it.
IS_SEEN = """const isSeen = (element) => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
};"""


@pytest.mark.parametrize("size", [(1280, 650), (844, 390), (390, 844)])
def test_the_case_s_leaf_can_be_reached_in_a_small_window_at_any_zoom(browser, size):
    random = np.random.default_rng(0)
    columns = {f"x{n}": random.random(150) for n in range(20)} | {
        "y": random.choice(["a", "b"], 150).tolist()
    }
    browser.open(page_of(grown(columns)), size)
    browser.fill(dict.fromkeys(columns, "0.5"))
    browser.run(IS_SEEN)
    for button in ("smaller", "larger", "larger", "larger", "fit"):
        browser.run(f"byId('{button}').click(); frame.scrollIntoView({{block: 'end'}})")
        assert browser.run("model.nodes[focus.dataset.node].rule > 0 && isSeen(focus)")
    assert browser.run("document.documentElement.scrollWidth") <= size[0]


def test_the_answer_and_the_tree_never_cover_what_is_below_them(browser):
    browser.open(page_of(large_tree()), (1366, 768))
    browser.run(IS_SEEN)
    for part in (".tile", "#rule-30"):
        browser.run(f"var part = document.querySelector('{part}'); part.scrollIntoView({{block: 'center'}})")
        assert browser.run("isSeen(part)")


def test_it_follows_a_dark_screen_but_prints_light(browser):
    browser.open(page_of(large_tree()))
    looks = "[getComputedStyle(document.body).color, getComputedStyle(picture).filter]"
    light, dark = browser.run(looks), [{"name": "prefers-color-scheme", "value": "dark"}]
    browser.send("Emulation.setEmulatedMedia", features=dark)
    assert not set(browser.run(looks)) & set(light)
    browser.send("Emulation.setEmulatedMedia", media="print", features=dark)
    assert browser.run(looks) == light


def test_sampling_weights_are_not_counted_as_past_cases(browser):
    table = make_table({"x": ["a"] * 3 + ["b"] * 27, "w": [900.5] * 30, "y": ["p"] * 3 + ["q"] * 27})
    model = train_model(with_weight(table, "w"), Settings(prune=False), Validation(Method.NONE))
    browser.open("".join(page_text(model, svg_text)))
    assert "rests on only 3 past cases" in browser.fill({"x": "a"})[0]["text"]


def test_on_a_phone_errors_are_under_their_field_and_rules_take_the_width(browser):
    shown = shown_for(browser, grown({"x": [-1.5, 9.5], "y": ["a", "b"]}), "tall", size=(390, 844))
    assert "needs a number" in shown["remarks"][0]
    assert browser.run(IS_SEEN + "isSeen(document.querySelector('.error'))")
    assert browser.run("document.querySelector('input').inputMode") == "decimal"
    assert browser.run("byId('rule-1').cells[1].offsetWidth") > 300
    browser.fill({"x": "7"})
    assert browser.run("document.querySelector('.sign').click(), byId('class').textContent") == "a"


def test_a_large_tree_shows_the_case_s_own_rule_and_prints_every_one(browser):
    tree = large_tree()
    leaf = int(np.flatnonzero(tree.is_leaf & (tree.rule_numbers > 50))[-1])
    (condition,) = Model("", tree, Settings(), Validation(), 1.0).paths.rule(leaf)
    shown_for(browser, tree, str(min(condition.high, 900)))
    rule = tree.rule_numbers[leaf]
    *_, step, last = browser.run("[...byId('onward').children].map((child) => child.textContent)")
    assert step == condition.sentence() and last.startswith(f"Rule {rule}:")
    visible = "[...byId('rules').rows].filter((row) => row.id && row.offsetHeight).map((row) => row.id)"
    assert browser.run(visible) == [f"rule-{number}" for number in (*range(1, 51), rule)]
    browser.send("Emulation.setEmulatedMedia", media="print")
    assert len(browser.run(visible)) == tree.leaf_count > 400
    scores = "document.querySelector('main > section').getBoundingClientRect().top"
    assert browser.run(f"picture.getBoundingClientRect().bottom <= {scores}")
