"""Rewriting a kernel's syntax tree so that Python runs it as pyasc compiles it. Line numbers are kept."""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from ascendrun.errors import BadInput
from ascendrun.pyasc.compiler import control

_CONTROL = "_pyasc"  # the name under which rewritten code finds that module
_REFUSED: dict[type, str] = {
    ast.Break: "break",
    ast.Continue: "continue",
    ast.Try: "try",
    ast.Raise: "raise",
    ast.Lambda: "a lambda",
    ast.FunctionDef: "a nested function",
    ast.Dict: "a dict",
    ast.Starred: "a starred argument",
    ast.NamedExpr: ":=",
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), "a comprehension"),
}


class Rewritten(NamedTuple):
    function: Callable[..., Any]
    called: list[list[str]]  # the dotted names that it calls
    refused: list[tuple[int, str]]  # the syntax that pyasc does not compile, by line


def outer_names(function: Callable[..., Any]) -> dict[str, Any]:
    """What the function sees beyond its own variables."""
    names = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            names[name] = cell.cell_contents
    return names


def rewrite(function: Callable[..., Any]) -> Rewritten:
    definition, code = _parse(function), function.__code__
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    called = [_dotted(node.func) for node in nodes if isinstance(node, ast.Call)]
    refused = list(_refused_syntax(nodes))
    _Rewriter(code, outer_names(function)).rewrite_body(definition)

    # Compiled inside another function, it takes the original's closure, and one more cell for `control`.
    outer: Any = ast.parse(f"def _outer({', '.join((_CONTROL, *code.co_freevars))}): pass")
    outer.body[0].body = [definition]
    if definition.name not in code.co_freevars:
        outer.body[0].body.insert(0, ast.Global([definition.name]))
    compiled = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True)
    new_code = _inner_code(_inner_code(compiled))
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True)) | {_CONTROL: CellType(control)}
    closure = tuple(cells[name] for name in new_code.co_freevars)
    return Rewritten(FunctionType(new_code, function.__globals__, None, None, closure), called, refused)


def _parse(function: Callable[..., Any]) -> ast.FunctionDef:
    """The definition with every parameter plain and positional, since the caller binds them."""
    try:
        lines, first = inspect.getsourcelines(function.__code__)
    except OSError:
        raise BadInput(f"the source of {function.__name__} cannot be read; pyasc needs kernels in a file") from None
    is_indented = lines[0][0].isspace()
    tree: Any = ast.parse("if 1:\n" * is_indented + "".join(lines))
    definition = ast.increment_lineno(tree.body[0].body[0] if is_indented else tree.body[0], first - 1 - is_indented)
    if not isinstance(definition, ast.FunctionDef):
        raise BadInput(f"asc.jit takes a function written with def, which {function.__name__} is not")
    definition.decorator_list, definition.returns = [], None
    definition.args = ast.arguments([], [ast.arg(name) for name in parameter_names(function)], None, [], [], None, [])
    return definition


def parameter_names(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function, follow_wrapped=False).parameters)


def _inner_code(code: CodeType) -> CodeType:
    return next(constant for constant in code.co_consts if isinstance(constant, CodeType))


def _dotted(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Attribute):
        return [*_dotted(node.value), node.attr]
    return [node.id if isinstance(node, ast.Name) else ""]


def _refused_syntax(nodes: list[Any]) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if type(node) in _REFUSED:
            yield node.lineno, _REFUSED[type(node)]
        elif isinstance(node, ast.Compare) and len(node.ops) > 1:
            yield node.lineno, "a chained comparison"
        elif isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
            yield node.lineno, "the operator in"
        elif isinstance(node, ast.BoolOp) and len(node.values) > 2:
            yield node.lineno, "a chain of and or of or, without parentheses"
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute):
            yield node.lineno, "an augmented assignment to a member"
        elif isinstance(node, (ast.For, ast.While)) and node.orelse:
            yield node.lineno, "else after a loop"


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _control(function: str, at: ast.AST, *args: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Attribute(_load(_CONTROL), function, ast.Load()), list(args), []), at)


def _at_first_line(statement: ast.stmt, of: ast.stmt) -> ast.stmt:
    for node in ast.walk(statement):
        vars(node).update(lineno=of.lineno, end_lineno=of.lineno, col_offset=0, end_col_offset=0)
    return statement


class _Rewriter(ast.NodeTransformer):
    def __init__(self, code: CodeType, outer: Mapping[str, Any]) -> None:
        own = {*code.co_varnames, *code.co_cellvars}
        self._wrapped = {name for name, value in outer.items() if type(value) is control.ConstExpr} - own
        self._assigned: set[str] = set()
        self._enclosing: list[str] = []  # the variables that hold the subjects of the open blocks
        self._blocks = 0

    def rewrite_body(self, definition: ast.FunctionDef) -> None:
        self._assigned.update(parameter.arg for parameter in definition.args.args)
        self.generic_visit(definition)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if isinstance(node.ctx, ast.Store):
            self._assigned.add(node.id)
        elif node.id in self._wrapped:
            return _control("unwrap", node, node)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """Both sides are evaluated."""
        result, *rest = map(self.visit, node.values)
        for value in rest:
            result = _control("both" if isinstance(node.op, ast.And) else "either", node, result, value)
        return ast.copy_location(result, node)  # type: ignore[no-any-return]

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return _control("negation", node, node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        return _control("at_run_time", node, node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = _control("constant_condition", node.test, node.test)
        return node

    def visit_Return(self, node: ast.Return) -> list[ast.stmt]:
        self.generic_visit(node)
        if not self._enclosing:
            return [node]
        return [ast.copy_location(ast.Expr(_control("note_return", node, *map(_load, self._enclosing))), node), node]

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        subject, node.test = self.visit(node.test), self._subject_variable(node)
        return self._block(node, subject, node.test.id)

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        subject, node.iter = _control("loop", node.iter, self.visit(node.iter)), self._subject_variable(node)
        return self._block(node, subject, node.iter.id)

    def visit_With(self, node: ast.With) -> Any:
        """To pyasc it may be a loop, as over a Matmul object's tiles."""
        if len(node.items) > 1:
            return self.generic_visit(node)
        subject = _control("entered", node, node.items[0].context_expr)
        target = node.items[0].optional_vars or ast.Name(f"{_CONTROL}_entered", ast.Store())
        return self.visit_For(ast.copy_location(ast.For(target, subject, node.body, []), node))

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        always = ast.Attribute(_load(_CONTROL), "ALWAYS", ast.Load())
        return self._block(node, always, self._subject_variable(node).id)

    def _subject_variable(self, node: ast.stmt) -> ast.Name:
        self._blocks += 1
        name = _load(f"{_CONTROL}_{self._blocks}")
        vars(name).update(lineno=node.lineno, end_lineno=node.lineno, col_offset=0, end_col_offset=0)
        return name

    def _block(self, node: ast.stmt, subject: ast.expr, variable: str) -> list[ast.stmt]:
        """A variable that a run-time branch or loop may change is no constant afterwards."""
        stored = {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
        changed = sorted(stored & self._assigned)
        self._enclosing.append(variable)
        self.generic_visit(node)
        self._enclosing.pop()
        statements = [ast.copy_location(ast.Assign([ast.Name(variable, ast.Store())], subject), node), node]
        if changed:
            text = f"if {_CONTROL}.is_decided_at_run_time({variable}):\n"
            for name in changed:
                text += f" try: {name} = {_CONTROL}.at_run_time({name})\n except NameError: pass\n"
            statements.append(_at_first_line(ast.parse(text).body[0], node))
        return statements
