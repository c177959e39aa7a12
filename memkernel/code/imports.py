"""Reading import statements from a syntax tree."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from memkernel.code.facts import DEFAULT, SCRIPT, Import

# A specifier is a string, and is kept only if it can be nothing but the path of a module.
_SPECIFIER = re.compile(r"""["'](?:node:)?([\w@~#./$\[\]+-]{1,200})["']""")
_DOTTED = re.compile(r"[\w.]{1,200}")


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _field(node: Node, name: str) -> str:
    text = text_of(node.child_by_field_name(name))
    return text if _DOTTED.fullmatch(text.replace("$", "_")) else ""


def of_python(statement: Node) -> Iterator[Import]:
    module = _field(statement, "module_name")
    if any(child.type == "wildcard_import" for child in statement.children):
        yield Import(module, "*", "")
    for own in statement.children_by_field_name("name"):
        name, alias = _field(own, "name") or text_of(own), _field(own, "alias")
        if _DOTTED.fullmatch(name):
            yield Import(module, name, alias or name) if module else Import(name, "", alias or name)


def _specifier(node: Node | None) -> str:
    match = _SPECIFIER.fullmatch(text_of(node)) if node and node.type == "string" else None
    return SCRIPT + match[1] if match else ""


def of_script(statement: Node) -> Iterator[Import]:
    """An export under another name is given as an import from the file itself."""
    source = statement.child_by_field_name("source")
    module = _specifier(source)
    if source and not module:
        return
    if module:
        yield Import(module, "", "")
    marks = {child.type for child in statement.children}
    if "*" in marks:
        yield Import(module, "*", "")
    if DEFAULT in marks:
        declared = statement.child_by_field_name("declaration")
        if name := _field(declared, "name") if declared else _field(statement, "value"):
            yield Import("", name, DEFAULT)
    for clause in statement.named_children:
        if clause.type == "import_require_clause":
            if required := _specifier(clause.child_by_field_name("source")):
                yield Import(required, "", text_of(clause.named_children[0]))
        elif clause.type in ("import_clause", "export_clause", "namespace_export"):
            yield from (own for own in _bound(module, clause) if module or own.name != own.alias)


def _bound(module: str, node: Node) -> Iterator[Import]:
    if node.type == "identifier":
        yield Import(module, DEFAULT, text_of(node))
    elif node.type in ("namespace_import", "namespace_export"):
        names = (own for own in node.named_children if own.type == "identifier")
        yield from (Import(module, "", text_of(name)) for name in names)
    elif node.type in ("import_specifier", "export_specifier"):
        if name := _field(node, "name"):
            yield Import(module, name, _field(node, "alias") or name)
    else:
        for child in node.named_children:
            yield from _bound(module, child)


def of_call(callee: Node) -> Iterator[Import]:
    """require("x") or import("x"), with the names that a declaration takes from it."""
    call = callee.parent
    given = call and call.child_by_field_name("arguments")
    if not (call and given and (module := _specifier(next(iter(given.named_children), None)))):
        return
    yield Import(module, "", "")
    holder = call.parent
    holder = holder.parent if holder and holder.type == "await_expression" else holder
    target = holder and holder.type == "variable_declarator" and holder.child_by_field_name("name")
    if target and target.type == "identifier":
        yield Import(module, "", text_of(target))
    elif target:
        for part in target.named_children:
            if part.type == "shorthand_property_identifier_pattern":
                yield Import(module, text_of(part), text_of(part))
            elif (name := _field(part, "key")) and (alias := _field(part, "value")):
                yield Import(module, name, alias)
