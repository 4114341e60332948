"""The shape of a tool, from which its LangChain, MCP and HTTP forms are all made."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..kb import InputError
from ..kb.errors import collect_notices
from .rendered import DEFAULT_BUDGET, MAX_BUDGET, Context, first_that_fits
from .tokens import count_tokens, fits

if TYPE_CHECKING:
    from ..kb import KnowledgeBase, Snapshot

_UNSHOWN = ("title", "maxLength", "minLength", "maximum", "minimum")


class Tool(BaseModel):
    """One call of a tool. A subclass's fields are its arguments, and its docstring is what a model is told."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: ClassVar[str]

    budget: int = Field(default=DEFAULT_BUDGET, ge=1, le=MAX_BUDGET, description="Most tokens to return")
    target: bool | None = Field(default=None, description="Read the target project")
    rev: str | None = Field(default=None, max_length=250, description="An indexed git revision")

    @abstractmethod
    def render(self, snapshot: Snapshot) -> Context: ...

    @classmethod
    def description(cls) -> str:
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def input_schema(cls, budget: int | None = None) -> dict[str, Any]:
        """A JSON schema without the parts that tell a model nothing, because every request pays for it."""
        schema = cls.model_json_schema()
        own_first = sorted(schema["properties"], key=lambda argument: argument in Tool.model_fields)
        properties = {argument: _compact(schema["properties"][argument]) for argument in own_first}
        if budget is not None:
            properties["budget"] |= {"default": budget, "maximum": budget}
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}

    @classmethod
    def call(cls, kb: KnowledgeBase, arguments: Mapping[str, object], budget: int | None = None) -> Context:
        """Check the arguments and answer. `budget` is both the default and the most that the arguments can get."""
        try:
            call = cls.model_validate({name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            argument = ".".join(map(str, first["loc"]))[:50]
            known = ", ".join(cls.input_schema()["properties"])
            raise InputError(f"{argument}: {first['msg']} ({cls.name} takes {known})") from error
        if budget is not None and (call.budget > budget or "budget" not in call.model_fields_set):
            call = call.model_copy(update={"budget": budget})
        with collect_notices() as notices:
            snapshot = kb.masked().snapshot(target=call.target, rev=call.rev or None)
            try:
                return call._with_notices(snapshot, notices)
            except InputError as error:  # "no such file" may be true only of a stale index
                if notices:
                    raise InputError(" ".join([f"{error}.", *notices])) from error
                raise

    def _with_notices(self, snapshot: Snapshot, notices: list[str]) -> Context:
        """The answer, then why it may be stale or partial. Rendering can add to `notices`, and they need room too."""
        context = self.render(snapshot)
        if not notices:
            return context
        wordings = (f"Note: {' '.join(notices)}", "Note: the index is stale or incomplete.", "(partial index)")
        note = first_that_fits(wordings, self.budget // 2)
        while not fits(text := f"{context.text}\n\n{note}".strip("\n"), self.budget):
            room = context.tokens - (count_tokens(text) - self.budget)
            context = self.model_copy(update={"budget": room}).render(snapshot) if room > 0 else Context("", 0)
        return Context.of(text, context.sources, context.omitted)


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """An optional argument is simply one that is not required, so its null variant is dropped."""
    variants = [variant for variant in schema.get("anyOf", ()) if variant.get("type") != "null"]
    if len(variants) == 1:
        schema = variants[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    return {key: value for key, value in schema.items() if key not in _UNSHOWN and value is not None}
