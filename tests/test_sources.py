"""Sources with their includes, as the run-time compilers get them."""

import subprocess

from matmark.backends.cpu.compiler import find_compiler
from matmark.catalog.sources import inline_includes, origin_of_line


def test_header_counts_once_even_if_its_first_include_is_in_a_dead_branch(tmp_path):
    (tmp_path / "once.h").write_text("#pragma once\nint from_the_header;")
    (tmp_path / "main.c").write_text('#if 0\n#include "once.h"\n#endif\n' + '#include "once.h"\n' * 2)
    command = [*find_compiler().command, "-E", "-x", "c", "-"]
    done = subprocess.run(command, input=inline_includes(tmp_path / "main.c"), capture_output=True, text=True)
    assert done.stdout.count("from_the_header") == 1


def test_line_of_the_whole_text_is_traced_to_its_file(tmp_path):
    (tmp_path / "part.h").write_text("#pragma once\n\ninner\n")
    (tmp_path / "main.cl").write_text('first\n#include "part.h"\n\nlast\n')
    text = "#define T float\n" + inline_includes(tmp_path / "main.cl")
    origins = [origin_of_line(text, text.split("\n").index(word) + 1) for word in ("first", "inner", "last")]
    assert origins == [f"{tmp_path.resolve()}/{place}" for place in ("main.cl:1", "part.h:3", "main.cl:4")]
