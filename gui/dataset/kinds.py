"""How each kind of column is named and pictured."""

from engine.table.schema import Kind

KIND_NAMES = {
    Kind.CATEGORICAL: "Categories",
    Kind.ORDERED: "Ordered categories",
    Kind.NUMERIC: "Numbers",
    Kind.DATE: "Dates",
}
KIND_ICONS = {Kind.CATEGORICAL: "text", Kind.ORDERED: "ordered", Kind.NUMERIC: "number", Kind.DATE: "date"}
