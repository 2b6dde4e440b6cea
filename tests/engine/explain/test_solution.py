import re
from dataclasses import replace

import pytest

from data.examples import load_example
from engine.errors import UserError
from engine.explain.document import Paragraph, markdown
from engine.explain.solution import solution
from engine.learn.settings import Learner
from tests.engine.explain.explaining import trained, working


def test_the_loan_solution_works_every_column_at_both_splits():
    text = markdown(solution(trained("loan", Learner.ID3)))
    gains = re.findall(r"\\mathrm\{Gain\} = .*\\mathbf\{([\d.]+)\}", text)
    assert gains == ["0.083", "0.324", "0.420", "0.363", "0.252", "0.918", "0.474"]
    assert (
        r"- \frac{6}{15} \log _{2} \frac{6}{15} - \frac{9}{15} \log _{2} \frac{9}{15} = \mathbf{0.971}"
        in text
    )
    assert "| **owns house** | **0.420** |" in text
    assert "| owns house is no and has job is yes | yes | 3 |" in text


def test_a_node_names_its_rows_where_the_table_is_printed():
    text = markdown(solution(trained("tennis", Learner.ID3)))
    assert "Rows 4, 5, 6, 10 and 14 (no: 2 · yes: 3)." in text
    assert "The answer is yes. Rows 3, 7, 12 and 13 (yes: 4)." in text
    assert "Rows 1" not in markdown(solution(trained("iris", Learner.CART, max_depth=1)))


def test_the_working_says_where_rounded_figures_do_not_add_up():
    tennis = trained("tennis", Learner.ID3)
    assert "0.940 − 0.694 = 0.247\nThe rounded figures give 0.246." in working(tennis, column="outlook")
    assert "rounded" not in working(tennis, column="wind")


def test_the_users_words_stay_text_and_out_of_the_equations():
    table = {"a|b": ["$5 to $9", "<b>x</b>", "*_`", "[x](y)"], "R&D": ["a\\b", "#\n#", "a\\b", "色泽"]}
    text = markdown(solution(trained(table, Learner.ID3)))
    for escaped in (
        r"a\|b",
        r"\$5 to \$9",
        r"\<b\>x\</b\>",
        r"\*\_\`",
        r"\[x\](y)",
        r"R\&D",
        r"a\\b",
        r"\# \#",
    ):
        assert escaped in text
    assert all(equation.isascii() for equation in re.findall(r"\$\$\n(.*)\n\$\$", text))


@pytest.mark.parametrize(("text", "written"), [("1. x", r"1\. x"), ("- x", r"\- x"), ("1.5 x", "1.5 x")])
def test_a_paragraph_never_turns_into_a_list(text, written):
    assert markdown([Paragraph(text)]) == written + "\n"


def test_a_large_tree_is_refused_with_what_to_do():
    context = trained({"x": [row + 0.5 for row in range(60)], "y": list("pq") * 30}, Learner.ID3)
    with pytest.raises(UserError, match=r"this tree has 119\. Set a maximum depth"):
        solution(context)


def test_a_typed_table_is_named_for_its_target():
    typed = replace(load_example("tennis").table, name="New table", is_typed_in=True)
    assert markdown(solution(trained(typed, Learner.ID3))).startswith(f"# {typed.target}: the worked")
