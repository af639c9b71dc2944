"""Ranges and marks, which do nothing in a program that is not traced."""

from __future__ import annotations

import ctypes
import functools
import inspect
import types
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# The library is never loaded from here: it is there only if it was preloaded.
_process = ctypes.PyDLL(None)
is_traced = hasattr(_process, "gputrace_v1_push")


def mark(name: str) -> None:
    """Puts a named moment on the timeline."""
    if is_traced:
        _process.gputrace_v1_mark(name.encode(errors="replace"))


def find_keepers() -> None:
    """Records which variables keep tensors alive. An older library has no such function."""
    if hasattr(_process, "gputrace_v1_find_keepers"):
        _process.gputrace_v1_find_keepers()


class range:
    """Names the memory that this thread takes inside.

    It is also a decorator. A generator or a coroutine is inside only while it runs.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        if is_traced:
            _process.gputrace_v1_push(self.name.encode(errors="replace"))

    def __exit__(self, *exception: object) -> None:
        if is_traced:
            _process.gputrace_v1_pop()

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            return (yield from self._step_through(function(*arguments, **keywords)))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            return await self._wait_for(function(*arguments, **keywords))

        async def stream(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
            items = function(*arguments, **keywords)
            resume, value = items.asend, None
            while True:
                try:
                    item = await self._wait_for(resume(value))
                except StopAsyncIteration:
                    return
                try:
                    resume, value = items.asend, (yield item)
                except BaseException as error:
                    resume, value = items.athrow, error

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isasyncgenfunction(function):
            wrapper = stream
        return cast(Function, functools.wraps(function)(wrapper))

    @types.coroutine
    def _wait_for(self, awaitable: Awaitable[Any]) -> Generator[Any, Any, Any]:
        return (yield from self._step_through(awaitable.__await__()))

    def _step_through(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        resume: Callable[[Any], Any] = steps.send
        value = None
        while True:
            try:
                with self:
                    item = resume(value)
            except StopIteration as end:
                return end.value
            try:
                resume, value = steps.send, (yield item)
            except BaseException as error:
                resume, value = steps.throw, error
