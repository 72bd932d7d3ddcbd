"""`gt.diffuse` beside its peers at equal residual. Some need the extra `bench`."""

import os
import statistics

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from threadpoolctl import threadpool_limits

import graphtrans as gt
from benchmarks.common import (
    generated_graph,
    markdown_table,
    paired_seconds,
    publish,
    real_graph,
    require,
)

TOL, ALPHA = 1e-6, 0.9
# For a number of columns and of threads, the least mean lead over SciPy that passes.
TARGETS = {(1, 1): 3, (8, 1): 1, (8, os.cpu_count()): 12}


class Problem:
    """One graph. Each solver returns a job for the columns Y, after checking what it finds."""

    def __init__(self, graph):
        self.graph, self.S = graph, graph.normalised_adjacency()
        self.A = sparse.eye_array(graph.n_nodes, format="csr") - ALPHA * self.S
        self.roots = np.sqrt(np.maximum(graph.degrees, 1))

    def sources(self, columns):
        """A twentieth of the nodes, dealt out among the columns."""
        nodes = np.random.default_rng(0).permutation(np.flatnonzero(self.graph.degrees))
        nodes = nodes[: len(nodes) // 20]
        Y = np.zeros((self.graph.n_nodes, columns))
        Y[nodes, np.arange(len(nodes)) % columns] = 1
        return Y

    def checked(self, job, Y, as_columns=np.asarray, axis=0):
        residuals = np.linalg.norm(self.A @ as_columns(job()) - Y, axis=axis)
        if not np.all(residuals <= TOL * np.linalg.norm(Y, axis=axis)):
            raise ArithmeticError(f"a solver stopped at a residual of {np.max(residuals):.1e}")
        return job

    def ours(self, Y):
        return self.checked(lambda: gt.diffuse(self.graph, Y, ALPHA, TOL), Y)

    def scipy(self, Y):
        columns = np.ascontiguousarray(Y.T)
        return self.checked(lambda: [cg(self.A, y, rtol=TOL)[0] for y in columns], Y, np.transpose)

    def graphlearning(self, Y):
        from graphlearning.utils import conjgrad

        # It stops on the residual of all columns together, which is a little less strict.
        return self.checked(lambda: conjgrad(self.A, Y, tol=TOL * np.linalg.norm(Y)), Y, axis=None)

    def igraph(self, Y):
        """Personalised PageRank from D^1/2 y is a multiple of D^1/2 f."""
        graph, resets = self.graph.to_igraph(), (Y.T * self.roots).tolist()
        scales = np.outer(1 / self.roots, self.roots @ Y) / (1 - ALPHA)

        def job():
            return [graph.personalized_pagerank(damping=ALPHA, reset=reset) for reset in resets]

        return self.checked(job, Y, lambda ranks: np.transpose(ranks) * scales)

    def timed(self, columns, threads):
        """Return our seconds, and each peer's as a multiple, with the better thread count."""
        solvers = self.ours, self.scipy, self.graphlearning, self.igraph
        jobs, seconds = [solver(self.sources(columns)) for solver in solvers], []
        os.environ["GRAPHTRANS_THREADS"] = str(threads)
        for count in {1, threads}:
            with threadpool_limits(count):
                seconds.append(
                    paired_seconds(*jobs[:2], repeats=9) + paired_seconds(*jobs[2:], repeats=1)
                )
        ours, *theirs = np.min(seconds, axis=0)
        return ours, np.divide(theirs, ours)


def main():
    problems = {name: Problem(real_graph(name)[0]) for name in ("pubmed", "human-cancer")}
    problems["generated"], rows, missed = Problem(generated_graph(200_000, 1_500_000)[0]), [], []
    for case, target in TARGETS.items():
        found = {name: problem.timed(*case) for name, problem in problems.items()}
        for name, (seconds, leads) in found.items():
            rows.append([name, *case, f"{seconds * 1e3:.1f} ms", *(f"{x:.1f}×" for x in leads)])
        mean = statistics.geometric_mean(leads[0] for _, leads in found.values())
        print(verdict := f"{case[0]} columns, {case[1]} threads: {mean:.2f} times SciPy on average")
        missed += [verdict] * (mean < target)
    header = ["graph", "columns", "threads", "graphtrans", "SciPy", "graphlearning", "igraph"]
    publish("solver", markdown_table(header, rows))
    require(missed)


if __name__ == "__main__":
    main()
