"""How modules are shown."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import graphtrans
from graphtrans.core.origins import Origin
from graphtrans.core.phrases import counted
from graphtrans.jobs.modules.result import Enriched, Module, Modules
from graphtrans.methods.modules.calibration import LEVEL
from graphtrans.output.provenance import data_sentences, mapping_tables, sets_source
from graphtrans.output.report import Report, ReportTable
from graphtrans.output.result import View
from graphtrans.output.subnetwork.result import Subnetwork
from graphtrans.output.subnetwork.views import figure_of
from graphtrans.output.wording import describe_graph
from graphtrans.output.writers import Columns

_SETS_IN_A_REPORT, _MEMBERS_IN_A_REPORT, _SHARED_IN_A_REPORT = 3, 40, 8
_CHOSEN_APART = (
    "the list was chosen without using this network; for the top of a ranking, give its whole table"
)


class ModulesView(View[Modules]):
    """The subnetwork, with a line for each module."""

    title = "Modules"
    lists_rows = True

    def facts(self) -> dict[str, str]:
        result = self.result
        listed, facts = result.chosen.listed, {"Graph": describe_graph(result.graph)}
        if result.chosen.scores is not None:
            facts["Scores"] = result.chosen.scores.describe()
        facts["List"] = f"{len(listed):,} matched, {len(listed.unmatched):,} unmatched"
        if result.chosen.scores is not None:
            facts["List"] = f"the {len(listed):,} strongest"
        if result.chosen.ranked:
            facts["List"] = f"the top {len(listed):,} of a ranking"
        return facts | self.findings()

    def findings(self) -> dict[str, str]:
        """Return the facts that do not describe the input."""
        result, facts = self.result, {}
        if connected := self._connected():
            facts["Connected"] = connected
        if connected and not result.chosen.ranked:
            facts["Assumes"] = _CHOSEN_APART
        facts |= result.subnetwork.facts()
        if not result.tested_sets:
            return facts
        facts["Sets"] = (
            f"{result.tested_sets:,} tested against {result.background:,} annotated nodes; "
        )
        rich = sum(bool(_significant(one.sets)) for one in result.modules)
        found = f"{counted(rich, 'module is', 'modules are')} rich in some"
        if result.of_whole_graph:
            facts["Sets"] += f"{found}. The list is nearly the whole graph, so they describe that"
        elif result.connectivity.p_value is None:
            facts["Sets"] += "none is claimed"
            return facts
        else:
            facts["Sets"] += f"{found}, as happens in at most {LEVEL:.0%} of {self._random_input()}"
        runs = result.connectivity.random_runs
        best = [f"{one.name} ({one.evidence(runs)})" for one in _significant(result.sets)[:3]]
        heading = "The top as a whole" if result.chosen.ranked else "The whole list"
        return facts | {heading: "\n".join(best) or "is rich in no set"}

    def _random_input(self) -> str:
        chosen = self.result.chosen
        if chosen.recipe is None:
            return f"random {'seeds' if chosen.ranked else 'lists'} of the same degrees"
        if chosen.recipe.heat is None:
            return "rankings from random seeds of the same degrees"
        return "rankings from scores that are shuffled among nodes of like degree"

    def _connected(self) -> str:
        test, recipe = self.result.connectivity, self.result.chosen.recipe
        if test.p_value is None or self.result.of_whole_graph:
            return ""
        where = "among the positives" if self.result.chosen.ranked else "within the list"
        if recipe is not None:
            where = (
                "within the top"
                if recipe.heat
                else "join the positives to each other and to the top"
            )
        floor = test.p_value * (1 + test.random_runs) < 1.5
        return (
            f"{'more' if test.p_value <= LEVEL else 'not clearly more'} than chance: "
            f"{counted(test.edges, 'edge')} {where}, and {test.expected_edges:,.1f} in "
            f"{self._random_input()} (p {'≤' if floor else '='} {test.p_value:.2g})"
        )

    def highlights(self, rows: int = 10) -> Columns:
        """Return the largest modules."""
        shown = self.result.modules[:rows]
        columns: dict[str, Sequence[Any]] = {
            "module": [one.module for one in shown],
            "nodes": [len(one.nodes) for one in shown],
            "name": [one.name for one in shown],
        }
        sets = [one.named_after for one in shown]
        if any(sets):
            columns["in that set"] = [one and f"{one.overlap} of {one.size}" for one in sets]
            columns["adjusted p"] = [one and f"{one.adjusted_p_value:.2g}" for one in sets]
            columns["calibrated p"] = [one and self._calibrated(one) for one in sets]
        return columns

    def _calibrated(self, one: Enriched) -> str | None:
        return one.calibrated_text(self.result.connectivity.random_runs)

    def to_dict(self) -> dict[str, Any]:
        """Return the modules, the tests and the drawing, ready for JSON."""
        result = self.result
        listed, scores = result.chosen.listed, result.chosen.scores
        return {
            "matched": len(listed),
            "unmatched": len(listed.unmatched),
            "unmatched_names": list(listed.unmatched),
            "scores": scores and scores.to_dict(),
            "connectors": list(result.connectors),
            "connectivity": asdict(result.connectivity),
            "modules": [_plain(one) for one in result.modules],
            "sets": [_plain(one) for one in result.sets],
            "tested_sets": result.tested_sets,
            "background": result.background,
            "subnetwork": result.subnetwork.to_dict(),
            "seed": result.subnetwork.seed,
            "warnings": list(result.warnings),
        }

    def columns(self) -> Columns:
        """Return a row for each node of the subnetwork."""
        return self.result.subnetwork.columns()

    def subnetwork(self) -> Subnetwork:
        return self.result.subnetwork

    def further_tables(self) -> dict[str, Columns]:
        return {"enrichment": self.result.enrichment()} if self.result.tested_sets else {}

    def plot(self, ax: Any = None) -> Any:
        """Draw the subnetwork; return the axes."""
        return self.result.subnetwork.plot(ax)

    def report(self) -> Report:
        result, listed = self.result, len(self.result.chosen.listed)
        opening = data_sentences(result.graph, result.origins, result.mapping)
        opening.append(
            f"With graphtrans {graphtrans.__version__} (seed {result.subnetwork.seed}), "
            f"{counted(listed, 'node')} were examined."
        )
        about = "The top of a ranking." if result.chosen.ranked else "The list in the network."
        return Report(
            title=f"{counted(len(result.modules), 'module')} of {listed:,} nodes",
            facts=self.facts(),
            warnings=result.warnings,
            plots=[figure_of(result.subnetwork, about)],
            tables=[*self.tables(), *mapping_tables(result.mapping)],
            methods=" ".join([*opening, self.methods("They", result.origins)]),
        )

    def tables(self, section: str = "") -> list[ReportTable]:
        """Return the modules with their members, and the best sets of each."""
        result, tables = self.result, []
        if result.modules:
            members = [result.listing(one.nodes, _MEMBERS_IN_A_REPORT) for one in result.modules]
            columns = {
                key: self.highlights(len(members))[key] for key in ("module", "name", "nodes")
            }
            tables.append(ReportTable("The modules", {**columns, "members": members}, "", section))
        groups = {**{str(one.module): one.sets for one in result.modules}, "all": result.sets}
        rows = [(group, one) for group, sets in groups.items() for one in sets[:_SETS_IN_A_REPORT]]
        if rows:
            columns = {
                "module": [group for group, _ in rows],
                "set": [one.name for _, one in rows],
                "overlap": [f"{one.overlap} of {one.size}" for _, one in rows],
                "expected": [f"{one.expected:.2g}" for _, one in rows],
                "p": [f"{one.p_value:.2g}" for _, one in rows],
                "adjusted p": [f"{one.adjusted_p_value:.2g}" for _, one in rows],
                "calibrated p": [self._calibrated(one) for _, one in rows],
                "shared nodes": [result.listing(one.nodes, _SHARED_IN_A_REPORT) for _, one in rows],
            }
            note = (
                f"The best {_SETS_IN_A_REPORT} of each module, and of all together. The overlap "
                "counts the set's members that the module holds. The first two p-values take a "
                "module for a random draw, and so overstate the evidence"
            )
            if result.connectivity.p_value is not None and not result.of_whole_graph:
                note += f". Quote the calibrated one, which compares it with {self._random_input()}"
            tables.append(
                ReportTable("Their pathways and other sets", columns, note + ".", section)
            )
        return tables

    def methods(self, subject: str, origins: Sequence[Origin]) -> str:
        """Say how the modules of the ``subject`` were found and tested."""
        result, test = self.result, self.result.connectivity
        count = len(result.connectors)
        joined = f"joined by {counted(count, 'connector')}, and " * bool(count)
        sentences = [
            f"{subject} were {joined}divided "
            "into modules by the Leiden algorithm (Traag et al., 2019; modularity, resolution "
            f"{result.resolution:g})."
        ]
        if result.tested_sets:
            sentences.append(
                "Each module, without its connectors, was tested against each of "
                f"{counted(result.tested_sets, 'set')} {sets_source(origins)} by a one-sided "
                "hypergeometric test, with "
                f"{result.background:,} annotated nodes of the graph as the background, and "
                "p-values were adjusted over all modules and sets (Benjamini and Hochberg, 1995)."
            )
        if test.p_value is not None and not result.of_whole_graph:
            sentences.append(
                f"Edges were compared with those of {test.random_runs} {self._random_input()}, "
                f"drawn from {result.drawn_from:,} nodes."
            )
            sentences += [
                "Since modules are no random draws, a set was reported only if the input itself "
                "was enriched in it, given its degrees, at a family-wise error rate of "
                f"{LEVEL:.0%} against those random runs (Westfall and Young, 1993)."
            ] * bool(result.tested_sets)
        return " ".join(sentences)


def _significant(sets: Sequence[Enriched]) -> list[Enriched]:
    return [one for one in sets if one.significant]


def _plain(value: Any) -> Any:
    if isinstance(value, Module | Enriched):
        return {key: _plain(part) for key, part in vars(value).items()}
    return list(map(_plain, value)) if isinstance(value, tuple) else value
