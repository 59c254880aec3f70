"""Turns the scoreboard's output into the manual's latency table and the README's chart.

usage: bench/summarise.py SCOREBOARD_OUTPUT MODELS_DIR CHART.svg

A model's arithmetic is what the profiler counts in its optimised plan, by each op's definition. So
the share of the peak can pass 100% where a kernel multiplies less than the definition says.
"""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAMES = {
    "ours": "Tailrace",
    "tensorflow": "TensorFlow",
    "openvino": "OpenVINO",
    "onnxruntime": "ONNX Runtime",
    "litert": "LiteRT",
}
COLOURS = ["#0969da", "#d9730d", "#8250df", "#6e7781", "#2da44e"]
ROW = re.compile(
    r"^(\w+), threads=(\d+) *median_us +([\d,.]+) +(\w+) +([\d,.]+) +([\d.]+)x", re.MULTILINE
)

# Microseconds, by model and threads, and then by runtime.
Latencies = dict[tuple[str, int], dict[str, float]]


def output_of(*command: object, **environment: str) -> str:
    words = [str(word) for word in command]
    return subprocess.check_output(words, text=True, env=os.environ | environment)


def read_latencies(text: str) -> Latencies:
    latencies: Latencies = {}
    for model, threads, ours, peer, theirs, _ in ROW.findall(text):
        times = latencies.setdefault((model, int(threads)), {})
        times["ours"], times[peer] = (float(time.replace(",", "")) for time in (ours, theirs))
    return latencies


def least_gain(text: str, model: str, threads: int) -> float:
    """The scoreboard's own ratio, because it rounds the smallest times to two digits."""
    return min(float(row[-1]) for row in ROW.findall(text) if row[:2] == (model, str(threads)))


def measure_peak(scratch: Path) -> float:
    flags = ["-O2", "-march=native", "-ffp-contract=fast"]
    output_of("cc", *flags, ROOT / "bench/fma_peak.c", "-o", scratch / "peak")
    return float(output_of(scratch / "peak"))


def count_flops(models: list[Path], scratch: Path) -> dict[str, float]:
    sys.path.insert(0, str(ROOT.parent / "shared/bench"))
    compare = importlib.import_module("compare")
    bench = compare.compile_bench(scratch)
    flops = {}
    for model in models:
        folder = str(scratch / model.name)
        arguments = [ROOT / "build/lib/libtailrace.so", *compare.model_arguments(model)]
        # It runs the model once.
        output_of(bench, "cold", *arguments, TAILRACE_PROFILE_DIR=folder)
        report = json.loads(output_of(ROOT / "build/bin/tailrace", "profile", folder, "--json"))
        ops = report["ranks"][0]["ops"]
        flops[model.name] = sum(1e3 * (op["gflops_per_s"] or 0) * op["total_us"] for op in ops)
    return flops


def duration(microseconds: float) -> str:
    return f"{microseconds:.3g} µs" if microseconds < 999.5 else f"{microseconds / 1e3:.3g} ms"


def print_table(text: str, flops: dict[str, float], peak: float) -> None:
    print(f"One core's peak is {peak} GFLOP/s.\n")
    print("| Model | Threads |", " | ".join(NAMES.values()), "| Gain | Share of peak |")
    print("|---|" + "--:|" * (len(NAMES) + 3))
    for (model, threads), times in read_latencies(text).items():
        cells = [duration(times[name]) if name in times else "" for name in NAMES]
        gain = least_gain(text, model, threads)
        share = flops[model] / (times["ours"] * 1e3 * peak * threads)
        print(f"| {model} | {threads} | {' | '.join(cells)} | {gain:.2f} | {share:.0%} |")


def draw_chart(latencies: Latencies) -> str:
    """A group of bars for each model on one thread, as long as the runtimes are fast."""
    groups = {model: times for (model, threads), times in latencies.items() if threads == 1}
    width, base, tallest, bar = 120 * len(groups) + 20, 200, 130, 20
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} 230" width="{width}"'
        ' font-family="sans-serif" font-size="12" fill="#24292f">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="20" y="20" font-weight="bold">Speed on one thread, as a percentage of'
        " Tailrace's (higher is faster)</text>",
    ]
    for i, name in enumerate(NAMES.values()):
        parts += [
            f'<rect x="{20 + 120 * i}" y="32" width="10" height="10" fill="{COLOURS[i]}"/>',
            f'<text x="{35 + 120 * i}" y="41">{name}</text>',
        ]
    parts.append('<g text-anchor="middle">')
    for group, (model, times) in enumerate(groups.items()):
        left = 20 + 120 * group
        parts.append(f'<text x="{left + 50}" y="{base + 18}">{model}</text>')
        for i, name in enumerate(NAMES):
            if name not in times:
                continue
            x, height = left + bar * i, round(tallest * min(times.values()) / times[name])
            label = f"{100 * times['ours'] / times[name]:.0f}"
            parts += [
                f'<rect x="{x}" y="{base - height}" width="{bar - 2}" height="{height}"'
                f' fill="{COLOURS[i]}"/>',
                f'<text x="{x + 9}" y="{base - height - 3}" font-size="10">{label}</text>',
            ]
    return "\n".join([*parts, "</g></svg>", ""])


def main() -> None:
    output, models, chart = map(Path, sys.argv[1:])
    text = output.read_text()
    latencies = read_latencies(text)
    with tempfile.TemporaryDirectory() as scratch:
        names = sorted({model for model, _ in latencies})
        flops = count_flops([models / name for name in names], Path(scratch))
        print_table(text, flops, measure_peak(Path(scratch)))
    chart.write_text(draw_chart(latencies))


if __name__ == "__main__":
    main()
