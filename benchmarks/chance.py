"""Whether the p-values and intervals of `rank` and `modules` hold, on input that means nothing.

Its parts are p_values, modules and intervals.
"""

from dataclasses import astuple

import numpy as np
from scipy.stats import binom

import graphtrans as gt
from benchmarks.common import kept, markdown_table, publish, run_parts
from benchmarks.ranking import REACTOME, by_name, gene_sets, real_sets
from graphtrans.methods.chance import degree_bands

LEVELS = (0.05, 0.001)


def of_like_degree(graph, members, rng):
    """Draw as many random nodes, with the degrees of these."""
    names, bands = np.array(graph.names), degree_bands(graph.degrees)
    counts = np.bincount(bands[np.isin(names, members)])
    return [
        n for b, count in enumerate(counts) for n in rng.choice(names[bands == b], count, False)
    ]


def noise(graph, rng):
    """Scores that rise with the degree, and know nothing else of the edges."""
    return by_name(graph, rng.normal(size=graph.n_nodes) + np.log1p(graph.degrees) / 3)


@kept
def small_p_values(given, seed):
    """Return the shares of genes at or below each of LEVELS."""
    (graph, sets), rng = real_sets("human-cancer"), np.random.default_rng(seed)
    if given == "genes":
        ranking = gt.rank(graph, of_like_degree(graph, sets["cancer"], rng), seed=seed)
    else:
        ranking = gt.rank(graph, scores=noise(graph, rng), seed=seed)
    found = ranking.p_values[~np.isnan(ranking.p_values)]
    return [np.mean(found <= level) for level in LEVELS]


def p_values(runs=20):
    kinds = "genes", "scores"
    shares = [np.mean([small_p_values(kind, s) for s in range(runs)], axis=0) for kind in kinds]
    rows = [
        [f"random {kind}", *(f"{share:.2%}" for share in row)]
        for kind, row in zip(kinds, shares, strict=True)
    ]
    publish("p-values", markdown_table(["ranked from", *(f"p ≤ {p}" for p in LEVELS)], rows))
    return ["small p-values"] * bool(np.greater(shares, (0.055, 0.0013)).any())


@kept
def verdicts(given, seed):
    """Whether it claims a set, and whether it would without calibration."""
    (graph, sets), rng = real_sets("human-hallmark"), np.random.default_rng(seed)
    each = 15 if given.startswith("a ranking") else 30
    genes = [n for s in rng.choice(list(sets), 2, False) for n in rng.permutation(sets[s])[:each]]
    genes = of_like_degree(graph, genes, rng) if "random" in given else genes
    if given.startswith("a ranking"):
        genes = gt.rank(graph, genes, p_values=False)
    found = gt.modules(graph, genes, sets, all_sets=True, seed=seed)
    tested = [*found.sets, *(one for module in found.modules for one in module.sets)]
    return any(one.significant for one in tested), any(
        one.adjusted_p_value <= 0.05 for one in tested
    )


def modules(runs=60):
    kinds = [
        f"a {one} from {two}" for two in ("random genes", "two sets") for one in ("list", "ranking")
    ]
    rows = [
        [kind, *np.sum([verdicts(kind, seed) for seed in range(runs)], axis=0)] for kind in kinds
    ]
    publish("modules", markdown_table([f"of {runs} runs", "`modules`", "plain enrichment"], rows))
    often = [kind for kind, ours, _ in rows[:2] if binom.sf(ours - 1, runs, 0.05) < 0.01]
    return often + [kind for kind, ours, plain in rows[2:] if ours < 0.75 * plain]


@kept
def covered(title, given, shift, draws):
    """Count the intervals that hold the mean of all lists that are drawn alike, for each figure."""
    (graph, sets), rng, gains = real_sets("human-cancer"), np.random.default_rng(0), []
    members = (sets | gene_sets(graph, REACTOME, 30, 1000))[title]
    for _ in range(draws):
        z = by_name(graph, rng.normal(size=graph.n_nodes) + shift * np.isin(graph.names, members))
        known = rng.choice(members, given, replace=False).tolist()
        gains.append(gt.rank(graph, known, scores=z, score_kind="z", p_values=False).fit.gains)
    figures = [
        [astuple(one[kind].average_precision) for one in gains] for kind in ("network", "scores")
    ]
    figures += [
        np.log([astuple(one[kind].lift) for one in gains]) for kind in ("network", "scores")
    ]
    value, low, high = np.transpose(figures)
    return np.sum((low <= value.mean(axis=0)) & (value.mean(axis=0) <= high), axis=0)


def intervals(draws=100):
    cases = [
        (title, *case) for title in ("cancer", "DNA-Repair") for case in ((25, 0.75), (100, 1.5))
    ]
    counts = np.array([covered(*case, draws) for case in cases])
    publish(
        "intervals",
        f"They held {counts.mean() / draws:.0%} of the time, and {counts.min() / draws:.0%} "
        f"for the worst of {counts.size} figures.",
    )
    return ["intervals"] * bool(counts.min() < binom.ppf(0.01, draws, 0.95))


if __name__ == "__main__":
    run_parts(p_values, modules, intervals)
