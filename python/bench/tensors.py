"""PyTorch's tensors on a GPU, beside C's calls on a cl_mem, and a batch beside one call."""

from functools import partial

from timing import MIB, best, c_calls, row, speed, table, timed

import st5

# A model like Llama, of 291 tensors and 0.95 GB in bfloat16.
WIDTH, HIDDEN, WORDS, LAYERS = 1024, 2816, 32000, 32
LAYER = [(WIDTH, WIDTH)] * 4 + [(HIDDEN, WIDTH)] * 2 + [(WIDTH, HIDDEN)] + [(WIDTH,)] * 2
SHAPES = [(WORDS, WIDTH)] * 2 + [(WIDTH,)] + LAYER * LAYERS


def bench_tensors(arguments, source):
    import torch

    if not torch.cuda.is_available():
        print("\nSkipped tensors: PyTorch has no GPU.")
        return
    size = source.stat().st_size
    table(
        f"{size // MIB} MiB from tensor to tensor on {torch.cuda.get_device_name()}, in ms."
        " The target is 2.5 ms or 5% beyond the cl_mem call, for 1 GiB.",
        *("Data", "Call", "cl_mem", "Tensor", "Beyond"),
    )
    content = torch.from_file(str(source), size=size, dtype=torch.uint8).cuda()
    weights, path = new_weights(torch, size // 2), source.with_name("weights")
    weights.view(torch.uint8).cpu().numpy().tofile(path)
    # C's calls all come first, since a GPU that held the buffers of both would run short.
    cases = [
        (arguments.file.name, content, time_cl_mem(arguments.c_calls, source, size)),
        ("Normal bfloat16", weights, time_cl_mem(arguments.c_calls, path, size, 2)),
    ]
    for title, tensor, in_cl_mem in cases:
        for name, call in single_calls(torch, tensor).items():
            c, python = in_cl_mem[name], best([partial(timed, call)])[0][0]
            row(title, name, *(f"{seconds * 1e3:.1f}" for seconds in (c, python, python - c)))
    batch_against_one_call(torch)


def new_weights(torch, shape):
    return (torch.randn(shape, device="cuda") * 0.02).bfloat16()


def room_for(torch, tensor):
    return torch.empty(st5.bound(tensor.nbytes), dtype=torch.uint8, device="cuda")


def single_calls(torch, tensor):
    archive, restored = room_for(torch, tensor), torch.empty_like(tensor)
    compress = partial(st5.compress, tensor, out=archive)
    decompress = partial(st5.decompress, archive[: compress()], out=restored)
    decompress()
    assert torch.equal(restored, tensor)
    return {"compress": compress, "decompress": decompress}


def time_cl_mem(program, path, size, *float_size):
    with c_calls(program, path, size, "cl_mem", *float_size) as in_c:
        return {
            name: best([partial(in_c, name, size)])[0][0] for name in ("compress", "decompress")
        }


def batch_against_one_call(torch):
    state = [new_weights(torch, shape) for shape in SHAPES]
    whole = torch.cat([tensor.ravel() for tensor in state])
    rooms = [room_for(torch, tensor) for tensor in state]
    restored = [torch.empty_like(tensor) for tensor in state]
    compress = partial(st5.compress_many, state, out=rooms)
    archives = [room[:size] for room, size in zip(rooms, compress(), strict=True)]
    batches = [compress, partial(st5.decompress_many, archives, out=restored)]
    table(
        f"A model's state of {len(state)} tensors, in MB/s. The target is 0.6 x one call.",
        *("Call", "One call", "Batch", "Against one call"),
    )
    for (name, call), batch in zip(single_calls(torch, whole).items(), batches, strict=True):
        (one, _), (many, _) = best([partial(timed, call), partial(timed, batch)])
        row(name, speed(whole.nbytes, one), speed(whole.nbytes, many), f"{one / many:.2f}")
    assert all(map(torch.equal, state, restored))
