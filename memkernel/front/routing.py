"""Sending a call to the space that its records belong to, and naming that space in the result."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from functools import wraps
from inspect import signature
from typing import Any, TypeVar, cast

from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import ID, Located, Record, each_id
from memkernel.model.spaces import split_id
from memkernel.model.views import Shown

Method = TypeVar("Method", bound=Callable[..., Any])


def _localised(given: Any, homes: set[str | None]) -> Any:
    """The ids without their space, which is added to `homes`. None stands for no space named."""
    if isinstance(given, str):
        space, id_ = split_id(given)
        # A word such as "newest", or a page's path, names no record.
        if space or ID.fullmatch(id_.strip().lower()):
            homes.add(given.space if isinstance(given, Located) else space)
        return id_
    if isinstance(given, Record):
        homes.add(given.space)
        return given.at_home()
    if "id" in getattr(given, "columns", ()):
        return given.assign(id=_localised(list(each_id(given)), homes))
    if isinstance(given, dict):
        return dict(zip(_localised(list(given), homes), given.values(), strict=True))
    if isinstance(given, Iterable):
        # A finding or a plan is more than its items, so it stays unless it must change.
        items = list(given)
        local = [_localised(item, homes) for item in items]
        same = all(a is b for a, b in zip(items, local, strict=True))
        return given if same and iter(given) is not given else local
    return given


def routed(*names: str, or_path: bool = False) -> Callable[[Method], Method]:
    """These parameters hold ids, which may be another space's, as lab/a17 is.

    With `or_path`, such a name is a page's path if the user has no such space.
    """

    def decorate(method: Method) -> Method:
        parameters = signature(method)

        @wraps(method)
        def call(self: Any, *arguments: Any, **options: Any) -> Any:
            bound, homes = parameters.bind(self, *arguments, **options), set[str | None]()
            given = copy(bound.arguments)
            for name in given.keys() & names:
                bound.arguments[name] = _localised(given[name], homes)
            here = self._access.store.space.name
            if len(spaces := sorted({home or here for home in homes})) > 1:
                raise BadInput(f"Those are in {' and '.join(spaces)}. Give one space's at a time.")
            if not spaces or spaces == [here]:
                return method(*bound.args, **bound.kwargs)
            there = None
            with suppress(*[NotFound] * (or_path and isinstance(given[names[0]], str))):
                there = bound.arguments["self"] = self._in(spaces[0])
            if there is None:
                return method(self, *arguments, **options)
            result = method(*bound.args, **bound.kwargs)
            return result.from_outside(spaces[0]) if isinstance(result, Shown) else result

        return cast(Method, call)

    return decorate
