"""Time each format on an audit of 20,000 results, against the standard library's JSON writer.

python -m benchmarks.reports [RESULT.json]

The results are those of a saved document, or of one small audit, repeated under new names.
"""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import scevsmt
from scevsmt.documents import report_from_json, report_to_json
from scevsmt.report import FORMATS

RUNS = {"quick": []}
COUNT = 20_000
CASE = Path(__file__).parent.parent / "tests/cases/bugs/count-lt-rounding-overflow"


def timed(work):
    start = time.process_time()
    text = work()
    return time.process_time() - start, len(text.encode())


def main():
    if sys.argv[1:]:
        report = report_from_json(json.loads(Path(sys.argv[1]).read_text()))
    else:
        report = scevsmt.audit(CASE / "input.ll", claims=CASE / "wrong.txt")
    once = report.results
    copies = [replace(each, unit=f"{each.unit}.{i}") for i in range(COUNT // len(once) + 1) for each in once]
    report.results = copies[:COUNT]
    document = report_to_json(report)
    peer, _ = timed(lambda: json.dumps(document, indent=2))
    print(f"{COUNT:,} results, {sum(bool(each.counterexample) for each in report.results):,} with a trace")
    print(f"json.dumps alone: {peer:.2f} s")
    runs = [(format, format, []) for format in FORMATS] + [("html with pictures", "html", None)]
    for name, format, pictures in runs:
        seconds, size = timed(
            lambda format=format, pictures=pictures: scevsmt.render(report, format, pictures=pictures)
        )
        print(f"{name:<20} {seconds:5.2f} s  {seconds / peer:4.1f} times  {size / 1000:8,.0f} kB")


if __name__ == "__main__":
    main()
