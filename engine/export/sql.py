"""A tree as one CASE expression, or a query. A row that the model would blend gives NULL."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from engine.errors import UserError
from engine.export.sql_columns import ColumnTerms
from engine.export.sql_dialects import SqlDialect
from engine.export.sql_formulas import ComputedTerms
from engine.io.names import unique_names
from engine.predict.case import needed_inputs
from engine.table.computed import input_fields
from engine.tree.conditions import Condition, Paths
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

MOST_CONDITIONS = 900  # in one rule; SQLite and DuckDB take expressions at most 1,000 deep
MOST_CHARACTERS = 250_000_000  # at four bytes each, SQLite's longest statement
_DECIMALS = 6  # of a probability, as in a predicted file


def sql_text(
    tree: Tree, progress: Progress = NO_PROGRESS, dialect: str = "", table: str = ""
) -> Iterator[str]:
    """The lines of the expression or, given a table such as `sales.customers`, of a query on it."""
    database, length = SqlDialect.named(dialect), 0
    _check_names(tree)
    if table.strip():
        lines = _query(tree, database, table, progress)
    else:
        case = _CaseExpression(tree, database, lambda leaf: _answer(tree, database, leaf), progress)
        lines = case.lines(_credit(database))
    for line in lines:
        length += len(line)
        if length > MOST_CHARACTERS:
            raise UserError("As SQL this tree is longer than a database accepts. Train a smaller one.")
        yield line + "\n"


def _credit(dialect: SqlDialect) -> str:
    return f"/* For {dialect.title}. Made with Treewright. */"


def _answer(tree: Tree, dialect: SqlDialect, leaf: int) -> str:
    answer = tree.answers.item(leaf)
    return (
        dialect.number(answer)
        if tree.schema.is_regression
        else dialect.text(tree.schema.classes[int(answer)])
    )


def _query(tree: Tree, dialect: SqlDialect, table: str, progress: Progress) -> Iterator[str]:
    """The table's own columns, then each row's rule, and from that its prediction and probabilities."""
    schema, leaves = tree.schema, tree.rule_leaves.tolist()
    codes = sorted(range(len(schema.classes)), key=lambda code: code != tree.decision.outcome)
    wanted = ["rule", "prediction", *(f"probability of {schema.classes[code]}" for code in codes)]
    # Databases overlook case in names, so `Rule` is taken too.
    taken = [*schema.header, *(field.name for field in schema.features)]
    unique = unique_names([name.lower() for name in [*dict.fromkeys(map(str.lower, taken)), *wanted]])[0]
    rule, *names = (
        dialect.name(name if free == " ".join(name.lower().split()) else free)
        for name, free in zip(wanted, unique[-len(wanted) :], strict=True)
    )
    if not all(parts := [part.strip() for part in table.split(".")]):
        raise UserError(f"“{table}” is not a table's name. Write it like customers, or sales.customers.")

    yield f"SELECT scored.*, {_credit(dialect)}"
    for code, name in zip([None, *codes], names, strict=True):
        yield f"  CASE scored.{rule}"
        for number, leaf in enumerate(leaves, 1):
            progress.check()
            if code is None:
                yield f"    WHEN {number} THEN {_answer(tree, dialect, leaf)}"
            else:
                share = round(tree.outputs.item(leaf, code), _DECIMALS)
                yield f"    WHEN {number} THEN {dialect.number(share)}"
        yield f"  END AS {name}" + "," * (name != names[-1])
    yield "FROM ("
    yield "  SELECT given.*,"
    case = _CaseExpression(tree, dialect, lambda leaf: str(tree.rule_numbers[leaf]), progress)
    yield from (f"  {line}" for line in case.lines())
    yield f"  AS {rule}"
    yield f"  FROM {'.'.join(map(dialect.name, parts))} given"
    yield ") scored"


class _CaseExpression:
    def __init__(
        self, tree: Tree, dialect: SqlDialect, result: Callable[[int], str], progress: Progress
    ) -> None:
        """`result` gives the SQL for a leaf."""
        self._tree, self._dialect, self._result, self._progress = tree, dialect, result, progress
        self._paths, self._tests = Paths(tree), dict[int, str]()
        self._terms: dict[int, ColumnTerms | ComputedTerms] = {}
        for column in tree.used_columns:
            field = tree.schema.features[column]
            self._terms[column] = (ComputedTerms if field.formula else ColumnTerms)(field, dialect)
        self._computed = [terms for terms in self._terms.values() if isinstance(terms, ComputedTerms)]
        # Below this depth, rules are listed flat. A formula needs most of the nesting for itself.
        self._most_nested = 2 if self._computed else dialect.most_nested

    def lines(self, comment: str = "") -> Iterator[str]:
        yield f"CASE {comment}".strip()
        if not self._dialect.key:
            yield "  WHEN CAST(1 AS TEXT) <> '1' THEN NULL /* stops a database that would misread the rest */"
        for guard in dict.fromkeys(guard for terms in self._computed for guard in terms.guards):
            yield f"  WHEN CASE WHEN {guard} THEN 1 ELSE 0 END = 0 THEN NULL"
        yield from self._flat(0, 1) if self._tree.is_leaf[0] else self._nested(0, 1)
        yield "END"

    def _nested(self, node: int, depth: int) -> Iterator[str]:
        margin = "  " * depth
        for child in self._tree.children(node):
            asked = self._paths.edge(child)
            when = f"{margin}WHEN {self._terms[asked.column].test(asked)} THEN"
            if self._tree.is_leaf[child]:
                yield f"{when} {self._answer(child)}"
            else:
                yield f"{when} CASE"
                yield from (self._nested if depth + 1 < self._most_nested else self._flat)(child, depth + 1)
                yield f"{margin}END"

    def _flat(self, top: int, depth: int) -> Iterator[str]:
        settled = set(map(id, self._paths.rule(top)))
        for leaf in filter(self._tree.is_leaf.item, self._tree.walk(top)):
            asked = [condition for condition in self._paths.rule(leaf) if id(condition) not in settled]
            yield f"{'  ' * depth}WHEN {self._all_of(asked)} THEN {self._answer(leaf)}"

    def _all_of(self, conditions: list[Condition]) -> str:
        if len(conditions) > MOST_CONDITIONS:
            raise UserError(
                f"A rule of this tree asks about over {MOST_CONDITIONS} columns, more than a database "
                "takes in one condition. Limit the tree's depth."
            )
        return " AND ".join(f"({self._test(condition)})" for condition in conditions) or "1 = 1"

    def _test(self, condition: Condition) -> str:
        """The SQL for a condition, cached by its id: rules share most, and `Paths` keeps them alive."""
        if id(condition) not in self._tests:
            self._tests[id(condition)] = self._terms[condition.column].test(condition)
        return self._tests[id(condition)]

    def _answer(self, leaf: int) -> str:
        self._progress.step(self._tree.rule_numbers[leaf] / self._tree.leaf_count)
        return self._result(leaf)


def _check_names(tree: Tree) -> None:
    alike = defaultdict(list)
    for field in input_fields(tree.schema.features):
        alike[field.name.encode().lower()].append(field.name)  # databases fold only A to Z
    for field in needed_inputs(tree):
        for other in alike[field.name.encode().lower()]:
            if other != field.name:
                raise UserError(
                    f"SQL cannot tell the columns “{field.name}” and “{other}” apart. Rename one."
                )
