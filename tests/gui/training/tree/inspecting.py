"""Reading and clicking the tree page as a user does."""

from tests.gui.clicking import cells, click_cell


def pick(page, name):
    listed = page.inspector.candidates
    click_cell(listed, [row[0].removesuffix(" (tie)") for row in cells(listed)].index(name))


def working(page):
    view = page.inspector.working.arithmetic
    return view.accessibleDescription() if view.isVisible() else ""


def node_where(workspace, rule):
    model = workspace.model
    return next(node for node in range(len(model.tree)) if model.paths.rule_text(node) == rule)


def rules(workspace):
    model = workspace.model
    return [model.paths.rule_text(node) for node in model.tree.walk() if model.tree.is_leaf[node]]
