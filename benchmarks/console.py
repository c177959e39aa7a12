"""How soon the workspace's views answer in JupyterLab, on the store of `benchmarks.views`.

python -m benchmarks.console STORE   (it works on a copy)
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import memkernel
from benchmarks.report import table
from tests.browser import button, command, started_lab

ROUNDS = 4
MEASURES = ("answered", "painted")

# What shows that each section has its answer.
SECTIONS = {
    "Overview": ".mkw-chart",
    "Memories": ".mkw-table",
    "Graph": ".mkw-stage > aside",
    "Wiki": ".mkw-page",
    "Commitments": ".mkw-card",
    "Audit": ".mkw-blank .mkw-primary",
    "Reflect": ".mkw-review progress",
    "Import": "option + option",
    "Receipts": ".mkw-blank",
}
# A section, a control in it, and a value for that.
STEPS = {
    "Memories: a kind": ("select[aria-label=kind]", ["fact", "preference"] * 2),
    "Memories: a search": ("input[type=search]", ["camping", "the new job", "painting", "a dog"]),
}

TIMER = """async ([section, shown, control, value]) => {
    const pane = "#memkernel-console .mkw-panes > .mkw:not([hidden])";
    const frame = () => new Promise(requestAnimationFrame);
    // A view's socket is found by its first call, and timed until the last reply before it shows.
    let replied;
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        WebSocket.prototype.send = send;
        const [asked, answer] = [performance.now(), this.onmessage];
        this.onmessage = event => {
            replied = event.timeStamp - asked;
            answer(event);
        };
        send.call(this, message);
    };
    const start = performance.now();
    jupyterapp.commands.execute("memkernel:console", { section });
    if (control) {
        const element = document.querySelector(`${pane} ${control}`);
        element.value = value;
        for (const name of ["input", "change"]) element.dispatchEvent(new Event(name));
    }
    do await frame();
    while (!document.querySelector(`${pane} ${shown}`));
    return [replied, performance.now() - start];
}"""


def main(original: str) -> None:
    times: dict[str, list[list[float]]] = {name: [] for name in (*SECTIONS, *STEPS)}
    with tempfile.TemporaryDirectory() as scratch:
        path = shutil.copy(original, Path(scratch, "copy.db"))
        with (
            memkernel.open(path, embedder=None) as mem,
            started_lab(Path(scratch, "lab"), MEMKERNEL_STORE=str(path)) as lab,
            lab.page() as page,
        ):
            page.get_by_text(" due").wait_for()
            for round_ in range(ROUNDS):
                command(page, "application:close-all")
                mem.remember(f"A write, so that nothing can be answered from round {round_}")
                for name, shown in SECTIONS.items():
                    page.wait_for_timeout(1_500)
                    times[name].append(page.evaluate(TIMER, [name, shown, None, None]))
            command(page, "memkernel:console", section="Memories")
            for name, (control, values) in STEPS.items():
                page.locator(f"#memkernel-console {control}").first.focus()
                for value in values:
                    page.wait_for_timeout(1_500)
                    given = ["Memories", "[aria-busy=false] .mkw-table", control, value]
                    times[name].append(page.evaluate(TIMER, given))
            command(page, "memkernel:console", section="Audit")
            button(page, "Run the audit").click()
            waits = []
            while not page.get_by_text("Audit again").count():
                start = time.perf_counter()
                page.request.get(f"{lab.host}/api/status{lab.token}")
                waits.append((time.perf_counter() - start) * 1000)
                page.wait_for_timeout(100)
    rows = [
        {"view": name}
        | {f"{what}, first": f"{first[n]:.0f}" for n, what in enumerate(MEASURES)}
        | {
            f"{what}, later": f"{statistics.median(run[n] for run in rest):.0f}"
            for n, what in enumerate(MEASURES)
        }
        for name, (first, *rest) in times.items()
    ]
    print(table(rows))
    print(
        f"\nDuring an audit the server answered {len(waits)} times, in {max(waits):.0f} ms at most."
    )


if __name__ == "__main__":
    main(sys.argv[1])
