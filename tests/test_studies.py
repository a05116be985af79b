"""Stating a study: shapes in all their forms, lists of dtypes, and the limits on its size."""

import gzip
import re

import numpy as np
import pytest
import yaml

from matmark.config.load import load_config
from matmark.errors import InputError
from matmark.paths import ROOT
from matmark.problems.storage import load_inputs, save_inputs
from support import builtin_variants


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matmark.config.load.load_catalog", lambda folders: builtin_variants())


def load(top=None, **keys):
    entry = {"name": "x", "op": "gemm", "dtype": "float32"} | ({} if "inputs" in keys else {"shapes": [8]})
    return load_config({"experiments": [entry | keys]} | (top or {}), "mine.yaml")[0]


def cases(**keys):
    return load(**keys).experiments[0].cases


def described(**keys):
    return [
        " ".join(filter(None, [case.problem.shape_text, case.problem.layout.replace("rrr", ""), case.name]))
        for case in cases(**keys)
    ]


def squares(*sides):
    return [f"{side}×{side}×{side}" for side in sides]


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        (["64x128x256", "1 × 2 × 3", "4X5X6"], ["64×128×256", "1×2×3", "4×5×6"]),
        ([{"from": 256, "to": 1024, "times": 2}], squares(256, 512, 1024)),
        ([{"from": 100, "to": 399, "step": 100}], squares(100, 200, 300)),
        ([{"from": 1, "to": 5, "times": 1.5}], squares(1, 2, 3, 5)),
        ([{"from": 2, "to": 4, "step": 2, "batch": 3, "name": "q"}], ["3 of 2×2×2 q", "3 of 4×4×4 q"]),
        (
            [{"m": [1, 8], "n": 4, "k": {"from": 2, "to": 4, "times": 2}, "name": "qkv", "layout": "rcr"}],
            ["1×4×2 rcr qkv", "1×4×4 rcr qkv", "8×4×2 rcr qkv", "8×4×4 rcr qkv"],
        ),
        ([{"m": ["1", {"from": 5, "to": 6, "step": 1}], "n": 2, "k": 3}], ["1×2×3", "5×2×3", "6×2×3"]),
        ([{"batch": [1, 96], "m": 5, "n": 6, "k": 7}], ["5×6×7", "96 of 5×6×7"]),
        ([4, {"from": 2, "to": 8, "times": 2}], squares(4, 2, 8)),
        ([{"m": 1, "n": 2, "k": 3, "name": name} for name in ("q", 7)], ["1×2×3 q, 7"]),
    ],
)
def test_shapes_are_written_out(shapes, expected):
    assert described(shapes=shapes) == expected


def test_experiments_layouts_are_for_the_shapes_that_have_none():
    shapes = [2, {"m": 3, "n": 3, "k": 3, "layout": "ccc"}]
    assert described(shapes=shapes, layouts=["rrr", "rcr"]) == ["2×2×2", "2×2×2 rcr", "3×3×3 ccc"]


def test_transpose_takes_two_sizes():
    shapes = ["3x4", {"from": 2, "to": 2, "step": 1, "batch": 5}]
    assert described(op="transpose", shapes=shapes) == ["3×4", "5 of 2×2"]


def test_shapes_name_is_no_part_of_its_data():
    [named], [plain] = cases(shapes=[{"m": 8, "n": 8, "k": 8, "name": "a"}]), cases()
    assert named.data_id == plain.data_id


def test_suites_are_shipped():
    deepbench = described(shapes=[{"suite": "deepbench"}])
    assert len(deepbench) == 248 - 5  # five shapes are in two of its lists
    assert deepbench[0] == "1760×16×1760 ccc training"
    assert "5124×700×2048 ccc inference_server, inference_device" in deepbench
    transformer = described(shapes=[{"suite": "transformer", "layout": "rcr"}])
    assert {"8×14336×4096 rcr llama3-8b up", "32 of 2048×2048×128 rcr llama3-8b scores"} < set(transformer)


def test_every_takes_an_even_sample_of_a_suite_or_a_file(tmp_path):
    assert len(cases(shapes=[{"suite": "deepbench", "every": 10}])) == 25
    (tmp_path / "mine.csv").write_text("m,n,k\n" + "".join(f"{x},{x},{x}\n" for x in range(1, 8)))
    assert described(shapes=[{"file": "mine.csv", "every": 3}]) == squares(1, 4, 7)


LIST = "name,m,n,k,batch,layout\nqkv,8,6144,4096,,rcr\nscores,512,512,64,12,\n"
LISTS = {
    "clean": LIST,
    "excel": ("\ufeffsep=;\n" + LIST.replace(",", ";")).replace("\n", "\r\n"),
    "unicode text": LIST.replace(",", "\t").encode("utf-16"),
    "title in a code page": ("Größen für m, n und k\n\n" + LIST).encode("cp1252"),
    "comments and empty rows": "# m, n and k of two layers\n" + LIST.replace("\n", "\n,,,,,\n# more\n"),
    "capitals and another order": "K, N, M, Batch size, Layout, Name\n4096,6144,8,1,RCR,qkv\n64,512,512,12,,scores",
    "thousands": LIST.replace("6144", '"6,144"').replace("4096", "4 096"),
    "german thousands": LIST.replace(",", ";").replace("6144", "6.144"),
    "floats": LIST.replace("6144", "6144.0").replace("4096", "4.096E+03"),
    "pandas' index": ",name,m,n,k,batch,layout\n0,qkv,8,6144,4096,1,rcr\n1,scores,512,512,64,12,\n",
    "notes": LIST.replace("layout", "layout,notes").replace("rcr", 'rcr,"two\nlines"'),
    "header in a comment too": "# m n k\n" + LIST,
    "short rows": LIST.replace("12,\n", "12\n"),
    "two files in one": LIST + LIST,
    "gzipped": gzip.compress(LIST.encode()),
}


@pytest.mark.parametrize("form", LISTS)
def test_list_of_shapes_as_people_save_it_gives_the_same_shapes(tmp_path, form):
    content = LISTS[form]
    (tmp_path / "s.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert described(shapes=["s.csv"]) == ["8×6144×4096 rcr qkv", "12 of 512×512×64 scores"]


@pytest.mark.parametrize(
    ("text", "account"),
    [
        (
            "1 2 3\n4 5 6\n",
            "Read 2 shapes, with the columns m, n, k, as it has no header. Nothing was skipped.",
        ),
        ("# k n m\n3 2 1\n6 5 4\n", "Read 2 shapes, with the columns k, n, m. Nothing was skipped."),
        (
            "Layers\nm,n,k,GFLOP\n1,2,3,0.5\n#7,8,9,1\n4,5,6,2\n",
            "Read 2 shapes, with the columns m, n, k. "
            "Skipped: line 1 (a title or comment); line 4 (comment); column 4 ('GFLOP').",
        ),
    ],
)
def test_list_of_shapes_says_what_was_read(tmp_path, text, account):
    (tmp_path / "s.csv").write_text(text)
    assert described(shapes="s.csv") == ["1×2×3", "4×5×6"]
    assert load(shapes="s.csv").files_read == [f"s.csv: {account}"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,n\n1,2", "the column k is missing"),
        ("m,n,k,M\n1,2,3,4", "the column 'M' comes twice"),
        ("m,n,k,bacth\n1,2,3,4", "'bacth' is not a column of shapes. Did you mean 'batch'?"),
        ("m,n,k\n1,2,3\n4,0,6", "line 3, column n: '0' is not a size"),
        ("m,n,k\n1,2,3.5", "line 2, column k: '3.5' is not a size"),
        ("m,n,k\n1,,3", "line 2, column n: an empty cell is not a size"),
        ("m,n,k\n1,2,3\n#REF!,2,3", "line 3, column m: '#REF!' is not a size"),
        ("m,n,k\n1,4,096,3", "line 2 has 4 cells for 3 columns"),
        ("m;n;k\n1.000;2;3", "line 2, column m: '1.000' is 1 or 1000"),
        ("m,n,k,layout\n1,2,3,NT", "line 2, column layout: 'NT' is not a layout"),
        ('m,n,k,name\n1,2,3,"a\n4,5,6,b', "line 2: a quote is never closed"),
        ("n,k,rows\n1,2,3", "no line names the columns"),
        ("name,m,n,k\na,1,2,3\nb,4,5,6\nTotal,5,7,9", "line 4 is a row of totals"),
        ("m,n,k\n", "it has a header, but no shapes"),
        ("PK\x03\x04", "this is not text. Save the list as CSV"),
    ],
)
def test_bad_list_of_shapes_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError) as refusal:
        load(shapes=[8, "s.csv"])
    assert str(refusal.value).startswith(f"mine.yaml: experiments[0].shapes[1]: s.csv: {message}")


def test_each_dtype_of_a_list_gives_cases_for_the_variants_that_take_it():
    [experiment] = load(dtype=["float32", "uint32"], variants=["numpy_limbs", "packed"]).experiments
    served = {
        variant.name: [case.problem.dtype for case in experiment.cases_for(variant)]
        for variant in experiment.select(builtin_variants())
    }
    assert served == {"numpy_limbs": ["uint32"], "packed": ["float32", "uint32"]}
    assert [str(case.values) for case in experiment.cases] == ["uniform(-1, 1)", "full"]


def test_pairs_moduli_and_new_values_reach_the_case():
    [pair] = cases(dtype={"a": "uint8", "b": "uint32", "c": "uint32"}, values={"sparse": "1e-2"})
    assert (pair.problem.dtype, pair.problem.dtype_b, str(pair.values)) == ("uint8", "uint32", "sparse(0.01)")
    top = 2**64 - 59
    [wide] = cases(dtype="uint64", modulus=str(top), alpha=top - 1, values={"integers": [top - 2, top]})
    assert (wide.problem.modulus, wide.problem.alpha, wide.values.low) == (top, top - 1, top - 2)
    assert str(cases(values={"lognormal": 3})[0].values) == "lognormal(3)"


def test_baseline_runs_though_variants_leaves_it_out():
    [experiment] = load(variants=["packed"], baseline="tiled").experiments
    assert {variant.name for variant in experiment.select(builtin_variants())} == {"packed", "tiled"}


def test_extra_is_left_to_the_user():
    assert load({"extra": {1: [{"run": 1.5}], None: object()}}) == load()


HUNDRED = list(range(1, 101))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shapes": ["64x128"]}, "shapes[0]: '64x128' is not a shape of a product. Write MxNxK"),
        ({"shapes": ["4x0x4"]}, "shapes[0]: '4x0x4' is not a shape"),
        ({"shapes": ["none.csv"]}, "shapes[0]: 'none.csv' is neither a shape such as 64x128x256 nor a file"),
        ({"shapes": ["deepbench"]}, "shapes[0]: 'deepbench' is a suite, and no file. Write {suite: deep"),
        ({"shapes": ["8x8x8", 8]}, "shapes[1]: 8×8×8 is listed twice"),
        ({"shapes": [{"from": 1, "to": 9}]}, "shapes[0]: a range has either `step` or `times`"),
        ({"shapes": [{"from": 9, "to": 1, "step": 1}]}, "shapes[0]: from 9 to 1 runs backwards"),
        ({"shapes": [{"from": 1, "to": 9, "times": 1}]}, "shapes[0].times: 1 is not a factor"),
        ({"shapes": [{"form": 1, "to": 9}]}, "shapes[0].form: unknown key. Did you mean 'from'?"),
        ({"shapes": [{"m": {"from": 1, "to": 9}, "n": 1, "k": 1}]}, "shapes[0].m: a range has either"),
        ({"shapes": [{"m": [1, 0], "n": 1, "k": 1}]}, "shapes[0].m[1]: 0 is not a size"),
        ({"shapes": [{"suite": "deepbech"}]}, "shapes[0].suite: 'deepbech' is not a suite. Did you mean"),
        ({"shapes": [{"suite": "deepbench", "m": 1}]}, "shapes[0].m: a suite has its own"),
        ({"shapes": [{"file": "gone.csv"}]}, "shapes[0].file: gone.csv: No such file"),
        ({"shapes": [{"m": 1, "n": 1, "k": 1, "every": 2}]}, "shapes[0].every: it thins out"),
        ({"op": "transpose", "shapes": [{"m": 1, "n": 2, "layout": "rcr"}]}, "shapes[0]: a transpose has no"),
        ({"dtype": ["float32", "flaot16"]}, "dtype[1]: 'flaot16' is not a dtype. Did you mean 'float16'?"),
        ({"dtype": ["float32", {"a": "float32"}]}, "dtype[1]: float32 is listed twice"),
        ({"dtype": {"a": "float32", "c": "bfloat16"}}, "dtype: a C of bfloat16 is not supported"),
        ({"dtype": {"a": "float16", "b": "float32"}}, "dtype: float16 and float32 make no pair"),
        ({"op": "transpose", "dtype": {"a": "uint8", "b": "uint32"}}, "dtype: a transpose has one dtype"),
        ({"dtype": ["uint32", "float32"], "variants": ["numpy_limbs"]}, "dtype: none of the variants takes"),
        ({"modulus": 7}, "modulus: float32 takes none. Use uint32 or uint64"),
        ({"dtype": "uint32", "modulus": 2**32}, "modulus: uint32 wraps at 2^32 by itself"),
        ({"dtype": "uint32", "modulus": 2**40}, f"modulus: {2**40} does not fit uint32"),
        ({"dtype": "uint64", "modulus": "1e19"}, "modulus: 1e+19 may have lost digits"),
        ({"dtype": "int32", "values": {"lognormal": 1}}, "values: lognormal gives fractions"),
        ({"values": {"sparse": 5}}, "values.sparse: 5 is not a share of non-zeros"),
        (
            {"dtype": {"a": "uint8", "b": "uint32"}, "values": {"integers": [0, 256]}},
            "values.integers: [0, 256]",
        ),
        (
            {"baseline": "tield"},
            "baseline: 'tield' is not a variant for gemm on float32. Did you mean 'tiled'?",
        ),
        ({"shapes": [dict.fromkeys("mnk", HUNDRED)]}, "shapes[0]: this makes more than 100,000 cases"),
        ({"shapes": [{"from": 1, "to": 10**12, "step": 1}]}, "shapes[0]: this makes more than 100,000 sizes"),
        ({"sweep": dict.fromkeys(("BM", "BN", "BK"), HUNDRED)}, "sweep: this makes more than 100,000 rows"),
        ({"inputs": {"a": {"file": "a.csv"}}}, "inputs.a.file: unknown key"),
        ({"inputs": {"a": {"path": "a.csv", "header": 0}}}, "inputs.a.header: 0 is not true or false"),
    ],
)
def test_mistake_is_refused_with_its_place(keys, message):
    with pytest.raises(InputError) as refusal:
        load(**keys)
    assert str(refusal.value).startswith(f"mine.yaml: experiments[0].{message}")


def test_users_matrix_counts_by_its_values_and_is_stored_as_its_keys_say(tmp_path):
    np.save("a.npy", np.array([[5, 8], [7, 3]], np.int16))
    (tmp_path / "a.tsv").write_text("10\t20\t30\n1\t5\t8\n2\t7\t3\n")
    keys = {"path": "a.tsv", "header": True, "index": True, "separator": "tab"}
    [binary], [text], [whole] = (cases(op="transpose", inputs={"a": a}) for a in ("a.npy", keys, "a.tsv"))
    assert binary.data_id == text.data_id != whole.data_id
    save_inputs(text, tmp_path / "stored")
    assert load_inputs(text, tmp_path / "stored")["a"].tolist() == [[5, 8], [7, 3]]
    (tmp_path / "a.tsv").write_text("10\t20\t30\n1\t5\t8\n2\t7\t4\n")
    with pytest.raises(InputError, match="was changed during the run"):
        save_inputs(text, tmp_path / "stored")


def test_three_axes_make_a_batch():
    for name, shape in {"a": (5, 2, 3), "b": (5, 3, 4), "single": (3, 4)}.items():
        np.save(name, np.ones(shape))
    assert described(inputs={"a": "a.npy", "b": "b.npy"}) == ["5 of 2×4×3"]
    with pytest.raises(InputError, match=r"single\.npy is 3×4, but a\.npy is 5×2×3\. Give a B of 5×3×4"):
        load(inputs={"a": "a.npy", "b": "single.npy"})


@pytest.mark.parametrize(
    "text", re.findall(r"```yaml\n(.*?)```", (ROOT / "config/README.md").read_text(), re.DOTALL), ids=len
)
def test_manuals_example_is_a_config(text):
    given = yaml.safe_load(text)
    [experiment] = load_config(given)[0].experiments
    assert len(experiment.cases) >= len(given["experiments"][0]["shapes"])
