"""A decorator that runs a function only once a person has approved the call."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar, Unpack, cast, get_type_hints

from pydantic import JsonValue, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from yourcall.blocking import blocking
from yourcall.errors import BadInput, YourcallError
from yourcall.handler import QuestionHandler
from yourcall.model.approvals import APPROVAL_ID, Decision, same_value
from yourcall.model.result import NotAnswered, Result
from yourcall.model.standing_approvals import RememberCalls, remember_call
from yourcall.options import AskOptions, refuse_key
from yourcall.sharing import shared_if_possible

Function = TypeVar("Function", bound=Callable[..., Any])

_JSON_TYPES = (type(None), bool, int, float, str, list, dict)


def requires_approval(
    question: str | None = None,
    *,
    human: QuestionHandler | Callable[[], QuestionHandler] = QuestionHandler,
    editable: bool = True,
    remember: RememberCalls = None,
    show: Mapping[str, str] | None = None,
    **options: Unpack[AskOptions],
) -> Callable[[Function], Function]:
    """Gate a sync or async function. It runs with any edited arguments, or else NotAnswered is raised.

    `human` makes a handler for each call; an async function may instead be given one that is running.
    `remember` offers Always allow: True for the same arguments, a key for any, or a function that chooses.
    `show` says how to show an argument, by its name: "markdown", "diff" or a language.
    """
    if callable(question):
        raise TypeError("write @requires_approval(), with brackets")
    refuse_key(options)

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        for name in (show or {}).keys() - signature.parameters.keys():
            raise BadInput(f"{function.__name__} has no such parameter", field=f"show.{name}")

        def asking(call: "_GatedCall") -> Callable[[QuestionHandler], Awaitable[Result]]:
            name, scope = function.__name__, f"{function.__module__}.{function.__qualname__}"
            text = question or f"Run {name}?"
            # Two objects that are not JSON may look the same and differ.
            offer = remember_call(remember, name, call.shown, scope) if call.is_json else None
            can_edit = editable and call.is_json
            formats = {name: how for name, how in (show or {}).items() if name in call.shown}
            return lambda handler: handler.approve(
                text, name, call.shown, editable=can_edit, remember=offer, show=formats, **options
            )

        @functools.wraps(function)
        async def async_gate(*args: Any, **kwargs: Any) -> Any:
            call = _GatedCall(function, signature.bind(*args, **kwargs))
            if isinstance(human, QuestionHandler):
                call.apply_decision(await asking(call)(human))
            else:
                async with shared_if_possible(human()) as handler:
                    result = await asking(call)(handler)
                call.apply_decision(result)
            return await function(*call.bound.args, **call.bound.kwargs)

        @functools.wraps(function)
        def sync_gate(*args: Any, **kwargs: Any) -> Any:
            call = _GatedCall(function, signature.bind(*args, **kwargs))
            call.apply_decision(blocking(asking(call), cast("Callable[[], QuestionHandler]", human)))
            return function(*call.bound.args, **call.bound.kwargs)

        if inspect.iscoroutinefunction(function):
            return cast("Function", async_gate)
        if isinstance(human, QuestionHandler):
            raise TypeError("human: a sync function needs something that makes a handler, not a running one")
        return cast("Function", sync_gate)

    return decorate


class _GatedCall:
    """One call's arguments: as the person is shown them, and as the function will get them."""

    def __init__(self, function: Callable[..., Any], bound: inspect.BoundArguments) -> None:
        bound.apply_defaults()
        self._function = function
        self.bound = bound
        self.is_json = True  # every argument can be written as JSON, and so read back after an edit
        self.shown = self._describe()

    def apply_decision(self, result: Result) -> None:
        """Take on the person's edits, or raise if they did not approve."""
        if not result.complete or result.values.get(APPROVAL_ID) not in (Decision.APPROVE, Decision.EDIT):
            raise NotAnswered(result)
        if not same_value(self._describe(), self.shown):
            raise YourcallError("the arguments changed while the approval was awaited, so nothing was run")
        for name, value in (result.details[APPROVAL_ID].args or {}).items():
            if not same_value(value, self.shown[name]):
                self.bound.arguments[name] = self._restore(name, value)

    def _restore(self, name: str, edited: JsonValue) -> object:
        """An edit as the type that the parameter declares, or else as that of the argument it replaces."""
        try:
            adapter = TypeAdapter(self._type_of(name))
            adapter.rebuild()  # raises if the type names another that cannot be found
        except (NameError, AttributeError, PydanticUserError):
            # Annotations may name what cannot be found at run time, or cannot be made from JSON.
            original = self.bound.arguments[name]
            adapter = TypeAdapter(Any if original is None else type(original))
        try:
            return adapter.validate_python(edited)
        except ValidationError as invalid:
            problem = invalid.errors()[0]["msg"]
            raise BadInput(f"the edit does not fit, so nothing was run: {problem}", field=name) from None

    def _type_of(self, name: str) -> Any:
        parameter, original = self.bound.signature.parameters[name], self.bound.arguments[name]
        # One at a time: another parameter's annotation may be one that cannot be found.
        alone = SimpleNamespace(__annotations__={name: parameter.annotation})
        scope = getattr(inspect.unwrap(self._function), "__globals__", {})
        declared: Any = get_type_hints(alone, scope, include_extras=True)[name]
        if declared in (parameter.empty, Any):
            return Any if type(original) in _JSON_TYPES else type(original)
        if parameter.kind is parameter.VAR_POSITIONAL:
            return tuple[declared, ...]
        return dict[str, declared] if parameter.kind is parameter.VAR_KEYWORD else declared

    def _describe(self) -> dict[str, JsonValue]:
        parameters = self.bound.signature.parameters
        described: dict[str, JsonValue] = {}
        for position, (name, value) in enumerate(self.bound.arguments.items()):
            is_receiver = position == 0 and name in ("self", "cls")
            is_empty_variadic = _is_variadic(parameters[name]) and not value
            if not (is_receiver or is_empty_variadic):
                described[name] = self._as_json(value)
        return described

    def _as_json(self, value: object) -> JsonValue:
        # Describing an iterator or a file as JSON would use it up.
        if not isinstance(value, Iterator):
            with suppress(PydanticSerializationError, UnicodeDecodeError):
                return cast("JsonValue", to_jsonable_python(value, inf_nan_mode="strings"))
        self.is_json = False
        return repr(value)


def _is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
