"""Takes the screenshots in this folder: `python -m docs.screenshots`. The memory is invented."""

import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import memkernel
from tests.browser import command, started_lab

HERE = Path(__file__).parent

STATEMENTS = """
Odalys Brandt runs the Harbour Office.
The Harbour Office wants tide heights in metres.
Odalys Brandt signs off every calibration sheet.
The Harbour Office closes at four on Fridays.
Odalys Brandt prefers a phone call to e-mail.
The Harbour Office holds the key to the jetty gate.
The Harbour Office renewed our jetty permit until 2028.
Odalys Brandt asked for a monthly summary of storm surges.
The calibration sheet goes to the Harbour Office each quarter.
Gauge G7 reads 4 cm high.
Gauge G7 is bolted to the north piling.
Barnacles fouled Gauge G7 twice last summer.
Tomas recalibrated Gauge G7 against the tide staff.
Gauge G4 sits on the south piling.
Gauge G4 lost two days of readings in the storm.
Barnacles grow fastest on the south piling.
Tomas scrapes the barnacles off at spring low tide.
The tide staff was last surveyed by Tomas.
Gauge G4 and Gauge G7 agree within 5 cm.
Tomas keeps the spare pressure sensor in the van.
The pressure sensor in Gauge G4 drifts in cold water.
We chose Parquet because CSV filled the card.
Priya wrote the Parquet writer in logger/writer.py.
Parquet files roll over at midnight UTC.
Priya reviews every change to logger/writer.py.
DuckDB reads a year of Parquet in under a second.
Priya converts the old CSV files with DuckDB.
logger/writer.py flushes to the card every ten samples.
The card holds nine months of Parquet.
The October readings are still in CSV.
Priya prefers small pull requests.
The jetty has no mains supply, so the logger runs on solar power.
Norvik Marine supplies the solar panel and the battery.
The battery lasts eleven days without sun.
Ines orders all hardware from Norvik Marine.
Norvik Marine needs three weeks to ship a solar panel.
The solar panel faces south-west, away from the gulls.
Ines replaced the battery in September.
A cold battery drops the modem below its working voltage.
Ines tracks the hardware budget.
Norvik Marine gives Ines a research discount.
The modem uploads to Grafana once an hour.
Kenji looks after the Grafana dashboards.
Grafana alerts Kenji when the modem is silent for three hours.
The modem loses its signal at very high tide.
Kenji is on call for alerts over the holidays.
Kenji added a storm surge panel to Grafana.
The storm surge alert fires at 40 cm above the forecast.
The forecast comes from libtide.
libtide must be vendored before the tests will run.
Priya upgraded libtide to 3.2.
Mei compares the forecast with the readings each week.
Mei found a sign error in libtide.
Mei is writing the Estuary Survey paper.
The Estuary Survey needs five years of readings.
Mei cites Gauge G7 in the Estuary Survey.
The Estuary Survey is funded by the Coastal Trust.
The Coastal Trust expects a report in March.
Ines sends our invoices to the Coastal Trust.
"""

PAGES = {
    "people/Odalys Brandt": "Runs the Harbour Office, and signs off our calibration. Call her.",
    "people/Tomas": "Does the field work on [[Lanternfish]]. See [[Calibrating a gauge]].",
    "people/Priya": "Owns the logger's software, and chose the [[Storage format]].",
    "decisions/Storage format": "## Decision\n\n- [[a22]]\n\nFor [[Lanternfish]].",
    "runbooks/Calibrating a gauge": "## Steps\n\n1. Wait for slack water.\n2. Read the tide staff.",
    "projects/Lanternfish": """Two solar-powered tide gauges on the harbour jetty.

## Status

## Decisions

- Readings are stored as Parquet [[a22]]. See [[Storage format]].
- Heights are reported in **metres**, as [[Odalys Brandt]] asked [[a2]].

## Open questions

- [x] Does the battery survive a dark fortnight? No: [[a34]]
- [ ] Should [[Tomas]] move the north gauge before the [[Winter storms]]?
""",
}

COMMITMENTS = [
    ("Convert the October files to Parquet", -4, "agent", "Lanternfish"),
    ("Send the calibration sheet", -1, "you", "Lanternfish"),
    ("Sign off the jetty permit", 0, "Odalys", None),
    ("Book the van for spring low tide", 1, "you", None),
    ("Order the second solar panel", 12, "Ines", "Lanternfish"),
    ("Draft the report for the Coastal Trust", 55, "you", "Estuary Survey"),
]


def fill(path: Path) -> None:
    now = datetime.now(UTC)
    with memkernel.open(path, create=True, folder=path.parent) as mem:
        for n, text in enumerate(STATEMENTS.strip().splitlines()):
            at = now - timedelta(days=(n * 37) % 120, minutes=n * 53)
            mem.remember(text, at=at, kind="preference" if "prefers" in text else "fact")
        for name, text in PAGES.items():
            mem.wiki.write(name, text)
        status = "Both gauges are logging. `G7` reads high [[a10]], and is corrected in software."
        mem.wiki.section("Lanternfish", "Status", status)
        for what, days, owner, project in COMMITMENTS:
            mem.commitments.add(what, due=timedelta(days=days), owner=owner, project=project)
        mem.commitments.add("Refit the mast", trigger="the panel arrives", owner="Tomas")
        mem.commitments.done(mem.commitments.add("Replace the battery"))
        mem.index()


def main(out: Path, shots: list[str]) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        started_lab(Path(scratch, "lab"), scale=1.5) as lab,
    ):
        fill(lab.folder / "team.db")
        cells = ["mem = %memory open team.db", "%graph", "%commitments", "%wiki"]
        cells.append("%recall --live why is the north gauge off?")
        options = {"viewport": {"width": 1180, "height": 3200}}
        for theme in ("Light", "Dark"):
            with lab.notebook(theme, *cells, theme=theme, **options) as page:
                page.locator("canvas[data-settled=true]").wait_for()
                page.locator(".mkw-hit > button").first.click()
                page.get_by_text("Why it scored this").wait_for()
                page.mouse.move(0, 0)
                page.evaluate("document.activeElement.blur()")
                for n, view in enumerate(("graph", "board", "wiki", "search")):
                    if (name := f"{view}-{theme.lower()}") in shots:
                        page.locator(".jp-Notebook .mkw").nth(n).screenshot(
                            path=out / f"{name}.png"
                        )


def workspace(out: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        started_lab(Path(scratch, "demo"), demo=True) as lab,
        lab.page("tour.ipynb", viewport={"width": 1280, "height": 800}) as page,
    ):
        command(page, "memkernel:console")
        page.locator(".mkw-chart").wait_for()
        page.get_by_text("Embed now").first.wait_for(state="detached")
        # It names a scratch folder.
        page.add_style_tag(content="#memkernel-console .mkw-foot{display:none}")
        page.screenshot(path=out / "workspace-light.png")


if __name__ == "__main__":
    workspace(HERE)
    main(HERE, sys.argv[1:] or ["graph-light", "board-dark", "wiki-light", "search-dark"])
