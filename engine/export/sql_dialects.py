"""How each database spells names, literals and the few functions that exported SQL calls.

A phrase is written once, as SQLite, DuckDB and PostgreSQL all take it, and sqlglot translates it. A dialect
has a phrase of its own only where a faithful translation would answer differently.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, lru_cache

from engine.errors import UserError

# The arguments are arg0, arg1 and arg2.
_PHRASES = {
    # MySQL reads "income" as a string. It has no cast to TEXT, so there the common form is a syntax error.
    "text": "CAST(arg0 AS TEXT)",
    "date text": "CAST(arg0 AS TEXT)",
    "comparable": "arg0",  # a column, so that text which is no number fails every comparison with one
    "double": "CAST(arg0 AS DOUBLE PRECISION)",
    "joined": "(arg0 || arg1)",
    "part": "SUBSTR(arg0, arg1, arg2)",
    "trim": "TRIM(arg0)",
    "without leading": "LTRIM(arg0, arg1)",  # any of these characters
    "without trailing": "RTRIM(arg0, arg1)",
    "^": "POWER(arg0, arg1)",
    "ln": "LN(arg0)",
    "log": "LOG10(arg0)",
}
_IN_UTC = (
    "CASE WHEN CAST({}(arg0) AS TEXT) ILIKE 'timestamp with time zone' "
    "THEN CAST(CAST(CAST(arg0 AS TEXT) AS TIMESTAMPTZ) AT TIME ZONE 'UTC' AS TEXT) "
    "ELSE CAST(arg0 AS TEXT) END"
)
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "tsql": "sqlserver", "mssql": "sqlserver"}


@dataclass(frozen=True)
class SqlDialect:
    key: str  # as the command line takes it; empty for the common form
    title: str
    library_name: str = ""  # sqlglot's; the common form needs no translating
    own_phrases: Mapping[str, str] = field(default_factory=dict)
    largest: float = 1e308
    most_nested: int = 8  # CASEs. SQLite's parser gives up at 16, and SQL Server's at 10.

    @staticmethod
    def named(name: str) -> "SqlDialect":
        key = re.sub(r"[ _-]", "", name.lower())
        if (key := _OTHER_NAMES.get(key, key)) not in KNOWN_DIALECTS:
            known = ", ".join(filter(None, KNOWN_DIALECTS))
            raise UserError(f"There is no SQL for “{name}”. Choose from {known}.")
        return KNOWN_DIALECTS[key]

    def phrase(self, name: str, *arguments: object) -> str:
        """One of the phrases, with these pieces of SQL as its arguments."""
        written = self.own_phrases.get(name) or _translated(_PHRASES[name], self.library_name)
        return re.sub(r"arg(\d)", lambda found: str(arguments[int(found[1])]), written)

    def name(self, words: str) -> str:
        if not self.library_name:
            return _quoted(words, '"')
        from sqlglot import exp

        # In double quotes, SQLite would take the name of a column that the table lacks for a string.
        quoting = "mysql" if self.key == "sqlite" else self.library_name
        return exp.to_identifier(_checked(words), quoted=True).sql(quoting)

    def text(self, words: str) -> str:
        if not self.library_name or words.isalnum():
            return "N" * (self.key == "sqlserver") + _quoted(words, "'")
        from sqlglot import exp

        return "N" * (self.key == "sqlserver") + exp.Literal.string(_checked(words)).sql(self.library_name)

    def number(self, value: float) -> str:
        """An exact literal. Its cast makes SQLite compare as numbers even in a column imported as text."""
        return self.phrase("double", _exact_digits(float(value)))

    def among(self, expression: str, texts: Iterable[str], negated: bool = False) -> str:
        literals = list(map(self.text, dict.fromkeys(texts)))
        if len(literals) == 1:
            return f"{expression} {'<>' if negated else '='} {literals[0]}"
        return f"{expression} {'NOT ' * negated}IN ({', '.join(literals)})"

    def is_left_with(self, expression: str, characters: str, remainders: Iterable[str] = ("",)) -> str:
        """A test of what follows a text's leading run of these characters."""
        rest = self.phrase("without leading", expression, self.text(characters))
        # To Oracle an empty text is NULL, so each gets an end mark.
        return self.among(self.phrase("joined", rest, "'|'"), [text + "|" for text in remainders])


@lru_cache(4096)  # a threshold comes again in every rule below it
def _exact_digits(value: float) -> str:
    """SQLite misreads a decimal that lies almost midway between two doubles, and DuckDB a long one."""
    digits = repr(value + 0.0)
    is_safe = len(digits) <= 15 and abs(Decimal(digits) - Decimal(value)) <= 0.49 * math.ulp(value)
    return digits if is_safe else format(value, ".17e")


def _checked(words: str) -> str:
    if "\0" in words:
        raise UserError(f"SQL cannot hold the NUL character in {words[:40]!r}.")
    return words


def _quoted(words: str, quote: str) -> str:
    return quote + _checked(words).replace(quote, 2 * quote) + quote


@cache
def _translated(phrase: str, library_name: str) -> str:
    if not library_name:
        return phrase
    import sqlglot

    return sqlglot.transpile(phrase, read="duckdb", write=library_name)[0]


_LOG10 = {"log": _PHRASES["log"]}  # LOG(10, x) misses the whole powers
KNOWN_DIALECTS = {
    dialect.key: dialect
    for dialect in (
        SqlDialect("", "SQLite, DuckDB or PostgreSQL"),
        SqlDialect("sqlite", "SQLite", "sqlite", _LOG10),
        SqlDialect("duckdb", "DuckDB", "duckdb", _LOG10 | {"date text": _IN_UTC.format("TYPEOF")}),
        SqlDialect("postgres", "PostgreSQL", "postgres", _LOG10 | {"date text": _IN_UTC.format("PG_TYPEOF")}),
        SqlDialect(
            "mysql",
            "MySQL or MariaDB",
            "mysql",
            _LOG10
            | {
                # By default it overlooks case and accents, and reads any text as the number 0.
                "text": "(CONVERT(arg0 USING utf8mb4) COLLATE utf8mb4_bin)",
                "comparable": "IF(TRIM(arg0) REGEXP '^[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?$', arg0, NULL)",
                # Its TRIM takes off a whole text, and not a set of characters.
                "without leading": "REGEXP_REPLACE(arg0, CONCAT('^[', arg1, ']+'), '')",
                "without trailing": "REGEXP_REPLACE(arg0, CONCAT('[', arg1, ']+$'), '')",
            },
        ),
        SqlDialect(
            "sqlserver",
            "SQL Server",
            "tsql",
            _LOG10
            | {
                "text": "(CAST(arg0 AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
                "date text": "CONVERT(NVARCHAR(40), arg0, 121)",
                "comparable": "IIF(CAST(arg0 AS NVARCHAR(40)) = '', NULL, TRY_CAST(arg0 AS FLOAT))",
                "without leading": _PHRASES["without leading"],
                "without trailing": _PHRASES["without trailing"],
            },
            most_nested=4,
        ),
        SqlDialect("bigquery", "BigQuery", "bigquery", _LOG10),
        SqlDialect(
            "oracle",
            "Oracle",
            "oracle",
            {
                "text": "TO_CHAR(arg0)",
                "date text": "TO_CHAR(CAST(arg0 AS TIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.FF6')",
                "double": "CAST(arg0 AS BINARY_DOUBLE)",
            },
            largest=1e125,
        ),
    )
}
