"""What a plan will cost, as a range."""

import math
from dataclasses import dataclass, field

from ..job import Job
from .plan import FilePlan, Plan

MAX_CONTEXT_TOKENS = 8_000
OUTPUT_PER_SOURCE_TOKEN = 1.2


@dataclass(frozen=True)
class Range:
    low: int | float = 0
    high: int | float = 0

    def __add__(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Range | float") -> "Range":
        factor = other if isinstance(other, Range) else Range(other, other)
        return Range(self.low * factor.low, self.high * factor.high)

    @property
    def middle(self) -> float:
        """Geometric, since what is not known is a product of factors."""
        return math.sqrt(self.low * self.high)

    def __str__(self) -> str:
        return f"{self.low:,.0f} to {self.high:,.0f}"


REPLY = Range(0.6, 1.6)
"""Tokens of code for each token of source."""
CONTEXT = Range(0.3, 1.2)
"""The share that a request takes of all that could be said of its file and of the files that it uses."""
OUTLINE = Range(15, 90)
"""Tokens of a skeleton for each definition."""
SKELETON_SHARE = Range(0.4, 1)
"""Of a file's source, what the requests for its skeleton show."""
RESENT = Range(0, 0.4)
"""The share of batches that fail a check and are asked for again."""
REPAIRS_PER_BATCH = Range(0, 0.75)
"""For each of `--repairs`, lookups included."""
REPAIR_TOKENS = Range(2_500, 9_000)
REPLY_SHARE_OF_REPAIR = 0.1
CASE_REQUESTS = Range(0.3, 2)
"""For each batch."""
CASE_PROMPT_TOKENS = 1_000
CASE_REPLY = Range(400, 2_500)
TEMPLATE_PROMPT = Range(350, 2_000)
"""What a request holds besides the template."""
TEMPLATE_REPLY = Range(0.8, 1.4)
THINKING = Range(0, 2)
"""For each token of a reply."""
MODEL_TOKENS = Range(1, 1.3)
"""For each token of cl100k_base."""


@dataclass(frozen=True)
class Estimate:
    requests: int
    input_tokens: int
    output_tokens: int
    """This and the two above count only the first request for each batch, with no context."""
    largest_request: int
    total: Range = Range()
    """Tokens in and out, for a run into an empty folder."""
    parts: dict[str, Range] = field(default_factory=dict[str, Range])
    output: Range = Range()
    """The share of `total` that the model writes, thinking included."""
    cost: Range | None = None
    """In dollars, where the model's price is known."""
    likely: int = 0
    """The middle of `total`."""


def estimate(plan: Plan, job: Job) -> Estimate:
    batches = [tokens for file in plan.files for tokens in file.batches]
    source = sum(map(_source_tokens, plan.files))
    code, replies = REPLY * source + Range(sum(batches), sum(batches)), REPLY * source
    context = skeletons = cases = repairs = Range()
    for file in (file for file in plan.files if file.batches):
        own = _context(plan, file)
        context += own * len(file.batches)
        if file.cycle or len(file.batches) > 1:
            outlines = OUTLINE * len(file.definitions)
            skeletons += SKELETON_SHARE * sum(file.batches) + own + outlines
            replies += outlines
        if job.run_code:
            repairs += REPAIRS_PER_BATCH * REPAIR_TOKENS * (job.repairs * len(file.batches))
        if job.run_code and job.model_cases and file.can_be_compared:
            requests, shown = CASE_REQUESTS * len(file.batches), min(_source_tokens(file), plan.sizes.batch_tokens)
            cases += requests * (CASE_REPLY + Range(shown, shown + CASE_PROMPT_TOKENS))
            replies += requests * CASE_REPLY
    for tokens in plan.template_tokens:
        requests = 1 + tokens // plan.sizes.batch_tokens
        code += Range(tokens, tokens) + TEMPLATE_REPLY * tokens + TEMPLATE_PROMPT * requests
        replies += TEMPLATE_REPLY * tokens
    repairs += (code + context) * RESENT * min(job.repairs, 1)
    replies += repairs * REPLY_SHARE_OF_REPAIR
    parts = {"code": code, "context": context, "skeletons": skeletons, "cases": cases, "repairs": repairs}
    parts = {name: _as_counted(part) for name, part in {**parts, "thinking": THINKING * replies}.items()}
    return Estimate(
        requests=len(batches),
        input_tokens=sum(batches),
        output_tokens=int(source * OUTPUT_PER_SOURCE_TOKEN),
        largest_request=max(batches, default=0),
        total=(total := sum(parts.values(), Range())),
        likely=int(round(total.middle, -2)),
        parts=parts,
        output=_as_counted(replies + THINKING * replies),
    )


def _source_tokens(file: FilePlan) -> int:
    return sum(unit.tokens for unit in file.units if unit.needs_model)


def _context(plan: Plan, file: FilePlan) -> Range:
    names = len(file.definitions) + sum(len(plan.draft.mapped(path).definitions) for path in file.uses)
    rest_of_file = _source_tokens(file) if len(file.batches) > 1 else 0
    wanted = CONTEXT * (600 + 45 * names + rest_of_file)
    return Range(min(wanted.low, MAX_CONTEXT_TOKENS / 2), min(wanted.high, MAX_CONTEXT_TOKENS))


def _as_counted(tokens: Range) -> Range:
    """In the model's own tokens, and in round figures."""
    tokens *= MODEL_TOKENS
    return Range(int(round(tokens.low, -2)), int(round(tokens.high, -2)))
