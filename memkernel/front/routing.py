"""Sending a call to the space that its ids, or its plan's code, belong to."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast

from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.model.spaces import split_id

Method = TypeVar("Method", bound=Callable[..., Any])


def _localised(given: Any, homes: set[str | None]) -> Any:
    """The ids without their space, which is added to `homes`. None stands for no space named."""
    if isinstance(given, str):
        space, id_ = split_id(given)
        homes.add(space)
        return id_
    if isinstance(given, Record):
        homes.add(given.space)
        return given.at_home()
    if "id" in getattr(given, "columns", ()):
        return given.assign(id=_localised(list(given["id"]), homes))
    if isinstance(given, dict):
        return dict(zip(_localised(list(given), homes), given.values(), strict=True))
    if isinstance(given, Iterable):
        # A finding or a plan is more than its items, so it stays unless it must change.
        items = list(given)
        local = [_localised(item, homes) for item in items]
        same = all(a is b for a, b in zip(items, local, strict=True))
        return given if same and iter(given) is not given else local
    return given


def routed(*names: str) -> Callable[[Method], Method]:
    """These parameters hold ids, which may be another space's, as lab/a17 is."""

    def decorate(method: Method) -> Method:
        parameters = signature(method)

        @wraps(method)
        def call(self: Any, *arguments: Any, **options: Any) -> Any:
            bound, homes = parameters.bind(self, *arguments, **options), set[str | None]()
            for name in bound.arguments.keys() & names:
                bound.arguments[name] = _localised(bound.arguments[name], homes)
            here = self._access.store.space.name
            if len(spaces := sorted({home or here for home in homes})) > 1:
                raise BadInput(f"Those are in {' and '.join(spaces)}. Give one space's at a time.")
            if spaces and spaces != [here]:
                bound.arguments["self"] = self._in(spaces[0])
            return method(*bound.args, **bound.kwargs)

        return cast(Method, call)

    return decorate
