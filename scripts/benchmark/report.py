"""Prints the results as tables in Markdown."""

from __future__ import annotations

import statistics
from dataclasses import dataclass, field


@dataclass
class Outcome:
    """Of one table."""

    ratios: dict[str, float] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def print_summary(self) -> None:
        print()
        if self.ratios:
            worst = min(self.ratios, key=self.ratios.__getitem__)
            mean = statistics.geometric_mean(self.ratios.values())
            print(f"Geometric mean {mean:.2f}x; worst {worst} {self.ratios[worst]:.2f}x")
        print(*(f"Failed: {failure}\n" for failure in self.failures), sep="")


def print_row(name: str, *cells: str) -> None:
    print(f"| {name:18} |", *(f"{cell:>12} |" for cell in cells), flush=True)


def print_heading(name: str, *titles: str) -> None:
    print_row(name, *titles)
    print_row("---", *["---:"] * len(titles))
