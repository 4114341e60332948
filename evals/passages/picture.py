"""Draws recall against budget."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

COLOURS = ("#2563eb", "#8aa9ee", "#d97706")


def draw(recall: Mapping[str, Mapping[int, float]], title: str, file: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    figure: Any = Figure(figsize=(6.4, 3.8), layout="constrained")  # its methods are only partly typed
    axes = figure.subplots()
    for (system, by_budget), colour in zip(recall.items(), COLOURS, strict=False):
        axes.plot(list(by_budget), [100 * share for share in by_budget.values()], "o-", color=colour, label=system)
    budgets = list(next(iter(recall.values())))
    axes.set(xscale="log", ylim=(0, 100), title=title, xlabel="Budget (tokens)", ylabel="Answering function held (%)")
    axes.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="upper left", frameon=False)
    rcParams["svg.fonttype"], rcParams["svg.hashsalt"] = "none", "codeken"
    figure.savefig(file, metadata={"Date": None})
