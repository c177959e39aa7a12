"""Each language's grammar, and the query that picks its definitions, imports and calls.

A pattern captures @name beside the kind of thing that it names.
"""

from functools import cache

import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Query

from memkernel.code.facts import JAVASCRIPT, PYTHON, TSX, TYPESCRIPT

_PYTHON = """
(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(type_alias_statement left: (type (identifier) @name)) @type
(assignment left: (identifier) @name) @variable
(assignment left: (pattern_list (identifier) @name @variable))
(parameters (identifier) @local)
(typed_parameter . (identifier) @local)
(default_parameter name: (identifier) @local)
(typed_default_parameter name: (identifier) @local)
(for_statement left: (identifier) @local)
[(import_statement) (import_from_statement)] @import
(call function: [(identifier) (attribute)] @calls)
(decorator [(identifier) (attribute)] @calls)
(class_definition superclasses: (argument_list [(identifier) (attribute)] @extends))
(class_definition superclasses: (argument_list (subscript value: (_) @extends)))
"""
_SCRIPT = """
(class_declaration name: (_) @name) @class
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @function
(class_body (method_definition name: [(property_identifier) (private_property_identifier)] @name)
  @function)
(variable_declarator name: (identifier) @name) @variable
(assignment_expression left: (member_expression property: (property_identifier) @name)
  right: [(function_expression) (arrow_function)]) @exported
[(arrow_function) (function_expression)] @closure
(arrow_function parameter: (identifier) @local)
[(import_statement) (export_statement)] @import
(call_expression function: [(identifier) (member_expression) (import)] @calls)
(new_expression constructor: [(identifier) (member_expression)] @calls)
"""
_UNTYPED = """
(field_definition property: [(property_identifier) (private_property_identifier)] @name) @variable
(formal_parameters (identifier) @local)
(class_heritage [(identifier) (member_expression)] @extends)
"""
_TYPED = """
(abstract_class_declaration name: (_) @name) @class
(function_signature name: (_) @name) @function
(abstract_method_signature name: (property_identifier) @name) @function
(public_field_definition name: [(property_identifier) (private_property_identifier)] @name)
  @variable
[(interface_declaration name: (_) @name) (type_alias_declaration name: (_) @name)
  (enum_declaration name: (_) @name) (internal_module name: (identifier) @name)] @type
[(required_parameter pattern: (identifier) @local)
  (optional_parameter pattern: (identifier) @local)]
(extends_clause value: [(identifier) (member_expression)] @extends)
"""
_ELEMENTS = """
([(jsx_opening_element name: (_) @calls) (jsx_self_closing_element name: (_) @calls)]
  (#match? @calls "^[A-Z]|[.]"))
"""
_GRAMMARS = {
    PYTHON: (tree_sitter_python.language, _PYTHON),
    JAVASCRIPT: (tree_sitter_javascript.language, _SCRIPT + _UNTYPED + _ELEMENTS),
    TYPESCRIPT: (tree_sitter_typescript.language_typescript, _SCRIPT + _TYPED),
    TSX: (tree_sitter_typescript.language_tsx, _SCRIPT + _TYPED + _ELEMENTS),
}


@cache
def grammar(name: str) -> tuple[Language, Query]:
    pointer, patterns = _GRAMMARS[name]
    language = Language(pointer())
    return language, Query(language, patterns)
