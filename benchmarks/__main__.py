import argparse
import os
from importlib import import_module

NAMES = [
    "throughput",
    "latency",
    "protocols",
    "commands",
    "width",
    "reading",
    "memory",
    "start",
    "alternatives",
    "resilience",
    "products",
    "domains",
    "meaning",
    "adapting",
    "tuning",
    "table3",
    "twostep",
    "glossary",
    "catalogues",
    "strings",
    "learning",
    "confidence",
    "decoder_only",
    "gpu",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("name", choices=NAMES)
parser.add_argument("cases", nargs="*", help="run only these cases of the benchmark")
parser.add_argument("--data", help="the folder of the evaluation data")
arguments = parser.parse_args()
if arguments.data:
    os.environ["LATTICEMT_DATA"] = arguments.data
module = import_module(f"benchmarks.{arguments.name}")
cases = module.CASES | getattr(module, "ONLY_BY_NAME", {})
if unknown := set(arguments.cases) - set(cases):
    parser.error(f"unknown cases {sorted(unknown)}; choose from {list(cases)}")
for name in arguments.cases or module.CASES:
    print(f"{arguments.name} {name}", flush=True)
    cases[name]()
