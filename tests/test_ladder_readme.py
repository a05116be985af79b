"""kernels/README.md gives the same order of rungs as the descriptors."""

import re
from itertools import pairwise

from matmark.paths import ROOT
from support import builtin_variants


def folders_named(pattern):
    """A star stands for any back end's folder."""
    kernels = ROOT / "kernels"
    if pattern.startswith("*/"):
        return [*kernels.glob(pattern), ROOT / "shaders" / pattern.removeprefix("*/")]
    return [(kernels / pattern).resolve()]


def test_readme_shows_each_step_of_each_ladder_and_no_other():
    shown = set()
    for patterns, ladder in re.findall(
        r"^\| (`.*) \| (.*) \|$", (ROOT / "kernels/README.md").read_text(), re.M
    ):
        folders = [folder for each in re.findall("`(.*?)`", patterns) for folder in folders_named(each)]
        shown |= {(folder, *step) for folder in folders for step in pairwise(re.findall("`(.*?)`", ladder))}
    own = [each for each in builtin_variants() if each.role == "own" and each.builds_on]
    assert shown == {(each.descriptor.parent, each.builds_on, each.name) for each in own}
