"""Takes the instruction that reaches the tensor cores' peak."""

from matmark.catalog.launch import Call, Pass


def passes(call: Call) -> list[Pass]:
    problem, args = call.problem, ["n", "alpha", "a", "b", "c"]
    sums = problem.m * problem.n
    if call.params["WGMMA"] and call.device.compute_capability == 90 and problem.dtype != "float64":
        grid, staged_bytes = [sums // (128 * 256)], (128 + 256) * 128
        return [call.kernel("wgmma.cu", "peak", args=args, block=[256], grid=grid, shared_bytes=staged_bytes)]
    return [call.kernel("mma.cu", "peak", args=args, block=[128], grid=[sums // (4 * 32 * 32)])]
