"""The guides print what they show, and the script that checks this notices when they do not."""

import pytest

from scripts import drift, example_data, examples


@pytest.fixture(scope="module")
def files(tmp_path_factory, data, formats, real_exports, gene_files):
    folder = tmp_path_factory.mktemp("examples")
    example_data.write_files(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", examples.PAGES, ids=lambda page: page.stem)
def test_the_output_is_as_shown(page, files, built_commands):
    outputs = examples.replay(page.read_text(encoding="utf-8"), files)
    stale = [line for output in outputs for line in output.stale()]
    assert not stale, "\n".join(["Run `make manual`, and reread the prose.", *stale])


@pytest.mark.parametrize(
    ("shown", "printed", "same"),
    [
        ("at most 22.7% are wrong", "at most  23.1% are wrong", True),
        ("at most 22.7% are wrong", "at most 24.0% are wrong", False),
        ("at most 22.7% are wrong", "at least 22.7% are wrong", False),
        ("1,315 of 2,166", "1,320 of 2,166", True),
        ("1,315 of 2,166", "1,200 of 2,166", False),
        ("7 classes", "8 classes", False),
        ("RAD51 0.003 1.02e-32", "RAD51 0.004 9.9e-33", True),
        ("RAD51 0.003 1.02e-32", "RAD51 0.003 1.02e-31", False),
        ("RAD51 0.350", "RAD52 0.350", False),
        ("adds +0.347", "adds -0.347", False),
    ],
)
def test_only_last_digits_may_differ(shown, printed, same):
    assert drift.agree(shown, printed) == same


def test_a_campaigns_figures_need_only_be_of_the_same_size():
    assert drift.agree("after 625 tests", "after 450 tests", drawn=True)
    assert not drift.agree("after 625 tests", "after 1,900 tests", drawn=True)
    assert not drift.agree("Done after 625 tests", "Stuck after 625 tests", drawn=True)


PAGE = """Prose.

```console
$ graphtrans info edges.tsv
Nodes: 9 …
Edges: 9
$ cat edges.tsv
source target
x y
```

<!-- not run: it would fail -->
```console
$ false
```

<!-- meanwhile: Path("edges.tsv").unlink() -->
```python
import os

print(os.path.exists("edges.tsv"))
```

```text
True
```
"""


def test_stale_output_is_found_and_refreshed(tmp_path):
    (tmp_path / "edges.tsv").write_text("source target\na b\nb c\n")
    outputs = examples.replay(PAGE, tmp_path)
    assert [len(output.stale()) for output in outputs] == [2, 1, 1]

    fresh = examples.refreshed(PAGE, outputs)
    changed = [new for new in fresh.splitlines() if new not in PAGE.splitlines()]
    assert [line.split() for line in changed] == [
        ["Nodes:", "3", "…"],
        ["Edges:", "2"],
        ["a", "b"],
        ["False"],
    ]
    assert not any(output.stale() for output in examples.replay(fresh, tmp_path))


@pytest.mark.parametrize("example", ["$ echo 'Nodes: 2'\nEdges: 2", "$ graphtrans info absent.tsv"])
def test_a_lost_line_or_a_failing_command_is_not_refreshed_away(example, tmp_path):
    with pytest.raises(examples.ExampleError):
        examples.replay(f"```console\n{example}\n```\n", tmp_path)
