"""Which GPUs a job uses."""

import os
from dataclasses import replace

import pytest

from made_up_nodes import gpu, processor
from matmark.config.nodes import NodeClass
from matmark.errors import InputError
from matmark.measure import discovery
from matmark.measure.discovery import Discovery, one_of_each_model
from matmark.measure.messages import HardwareChanged
from matmark.measure.visible_gpus import given_devices
from matmark.measure.worker import find_planned
from matmark.pipeline.node import check_gpus, claim_device, own_devices, private_driver_caches

WITH_GPU = NodeClass("big", gpu="h200")
ALL_APIS = ["cuda", "opencl", "vulkan", "cpu"]
# Vulkan shows all four cards, and in an order of its own.
VULKAN = [gpu(f"vulkan:{index}", card) for index, card in enumerate([3, 0, 1, 2])]
SOFTWARE = [processor("vulkan:4"), processor("cpu:0")]


def ids(devices):
    return [device.id for device in devices]


def given(devices, **environment):
    return ids(given_devices(devices, environment))


def test_job_sees_only_its_own_gpu_under_all_three_apis():
    devices = [gpu("cuda:0", 2), gpu("opencl:0", 1), gpu("opencl:1", 2), *VULKAN, *SOFTWARE]
    assert given(devices, CUDA_VISIBLE_DEVICES="2") == ["cuda:0", "opencl:1", "vulkan:3", "vulkan:4", "cpu:0"]
    assert given(devices) == ids(devices)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("", []), ("NoDevFiles", []), ("GPU-0b0b0b0b-0b0b", ["vulkan:2"]), ("1", []), ("0,1,2,3", ids(VULKAN))],
)
def test_without_cuda_a_gpu_that_may_be_another_jobs_is_left_out(value, expected):
    assert given(VULKAN, CUDA_VISIBLE_DEVICES=value) == expected


def test_amd_gpu_is_matched_through_opencl_by_its_address():
    devices = [
        gpu("opencl:0", 1, "gfx90a", uuid="ff" * 16),
        *(replace(each, name="AMD MI210") for each in VULKAN),
    ]
    assert given(devices, ROCR_VISIBLE_DEVICES="1") == ["opencl:0", "vulkan:2"]


def test_slice_of_a_card_does_not_give_the_whole_card():
    devices = [gpu("cuda:0", 1, "NVIDIA H200 MIG 1g.18gb", uuid="ff" * 16), *VULKAN]
    assert given(devices, CUDA_VISIBLE_DEVICES="MIG-ffff") == ["cuda:0"]


def test_search_for_vulkan_alone_asks_cuda_which_gpu_is_given(monkeypatch):
    answers = {"cuda": [gpu("cuda:0", 1)], "vulkan": VULKAN, "opencl": "no driver"}
    monkeypatch.setattr(discovery, "_ask", answers.__getitem__)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert discovery.discover(["vulkan"]) == Discovery([VULKAN[2]], {})
    answers["cuda"] = "no binding"
    assert "CUDA_VISIBLE_DEVICES" in discovery.discover(["vulkan"]).unavailable["vulkan"]


def test_identical_gpus_are_measured_once_and_as_one_card_unless_they_are_named():
    devices = [gpu("cuda:0", 0), gpu("cuda:1", 1), gpu("cuda:2", 7, "NVIDIA L4"), *VULKAN, *SOFTWARE]
    assert ids(one_of_each_model(devices, ["all"])) == ["cuda:0", "cuda:2", "vulkan:1", "vulkan:4", "cpu:0"]
    assert ids(one_of_each_model(VULKAN, ["vulkan:2", "vulkan:3"])) == ["vulkan:2", "vulkan:3"]


def own(devices, nodes=WITH_GPU):
    return own_devices(Discovery(devices, {}), nodes, {"CUDA_VISIBLE_DEVICES": "0"})


def test_benchmark_job_uses_its_own_card_and_not_that_of_the_plans_job():
    [planned], [planned_later] = own([VULKAN[1]]).devices, own([VULKAN[3]]).devices
    assert planned.id == planned_later.id == "vulkan:0"
    assert find_planned(claim_device(planned, own([VULKAN[2]])), VULKAN) == VULKAN[2]


def test_each_planned_gpu_gets_a_card_of_its_own():
    planned = own(VULKAN[:2]).devices
    assert [claim_device(each, own(VULKAN[1:3])).uuid for each in planned] == [VULKAN[1].uuid, VULKAN[2].uuid]
    with pytest.raises(HardwareChanged, match="vulkan:1, which it lacks"):
        claim_device(planned[1], own(VULKAN[:1]))


def test_class_uses_no_gpu_that_it_did_not_ask_for():
    devices = [gpu("cuda:0", 0), gpu("vulkan:0", 9, "Intel UHD", kind="integrated"), *SOFTWARE]
    assert [each.name for each in own(devices).devices] == ["NVIDIA H200", "a processor", "a processor"]
    without = own(devices, NodeClass("plain"))
    assert ({each.kind for each in without.devices}, list(without.unavailable)) == ({"cpu"}, ["cuda"])


@pytest.mark.parametrize(
    ("facts", "told"),
    [
        ({"name": "NVIDIA A100"}, "H200.*A100"),
        ({"driver_version": "590"}, "580.*590"),
        ({"compute_units": 114}, "132 compute units.*114 compute units"),
        ({"libraries": {"cublas": "2"}}, "cublas 1.*cublas 2"),
    ],
)
def test_job_on_other_hardware_says_what_differs(facts, told):
    with pytest.raises(HardwareChanged, match=told):
        claim_device(gpu("cuda:0", 0), own([replace(gpu("cuda:0", 1), **facts)]))


@pytest.mark.parametrize(
    ("devices", "told"),
    [
        (
            SOFTWARE,
            r"'big' asks for a GPU.*finds none \(cuda: CuPy is not installed\).*`partition` and `gpu`",
        ),
        (
            [gpu("vulkan:0", 0)],
            r"NVIDIA H200, but CUDA does not work \(CuPy is not installed\).*make env CUDA=",
        ),
        ([gpu("cuda:0", 0, api_version="12.8", libraries={})], "cuBLAS is not installed.*make env CUDA=12`"),
    ],
)
def test_class_without_its_gpu_or_without_cuda_is_an_error_with_the_fix(devices, told):
    with pytest.raises(InputError, match=told):
        check_gpus(Discovery(devices, {"cuda": "CuPy is not installed"}), WITH_GPU, ALL_APIS)


def test_cuda_is_not_demanded_of_other_gpus_or_of_a_class_that_leaves_it_out():
    for device, backends in ((gpu("vulkan:0", 0, "AMD MI210"), ALL_APIS), (gpu("vulkan:0", 0), ["vulkan"])):
        assert check_gpus(Discovery([device], {"cuda": "no driver"}), WITH_GPU, backends) is None


def test_each_job_has_driver_caches_of_its_own_that_end_with_it(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    with private_driver_caches():
        first = set(os.environ.values())
        with private_driver_caches():
            assert "CUDA_CACHE_PATH" in os.environ
            assert first.isdisjoint(os.environ.values())
        assert all(os.access(folder, os.W_OK) for folder in first)
    assert not any(os.access(folder, os.F_OK) for folder in first)
