# $name stands for the id of the record that has that name.

- days_ago: 44
  scope: global
  script:
  - page: people/Ines Costa
    aliases: [Ines]
    text: |
      Leads [[Lanternfish]], holds the budget, and deals with the [[Harbour Office]].

      - [[$approval]]
      - [[$afternoons]]
  - page: people/Tomas Berg
    aliases: [Tomas]
    text: |
      Does the field work. He wrote [[Calibrating a gauge]] and [[Cleaning a stilling well]].

      - [[$short_messages]]
      - [[$drivers]]
  - page: people/Priya Nair
    aliases: [Priya]
    text: |
      Owns the logger's software. Ask her about the [[Storage format]] or [[Releasing the logger]].

      - [[$small_changes]]
  - page: people/Kenji Mori
    aliases: [Kenji]
    text: |
      Runs Grafana and the modem, and set up [[Surge alerts]].

      - [[$by_text]]
  - page: people/Mei Lin
    aliases: [Mei]
    text: |
      The team's oceanographer, who is writing the [[Estuary Survey]].

      - [[$allergy]]
  - page: teams/Harbour Office
    text: |
      Our landlord on the jetty, and the first to hear of a surge.

      - [[$odalys]]
      - [[$phone_her]]
      - [[$monthly]]
      - [[$sheet]]
      - [[$gate]]
  - page: teams/Volunteers
    scope: volunteers
    text: |
      They read the tide staff by eye, which is our only check on the gauges that needs no battery.

      ## Members

      - Marit Halloran was the first to join.
      - Dev Anand covers the evenings [[$dev]].
      - Gwil Prosser knows the harbour better than any of us [[$gwil]].

      ## Ways of working

      - [[$staff_reading]]
      - [[$no_guessing]]

- days_ago: 43
  script:
  - page: projects/Lanternfish
    text: |
      Two solar-powered tide gauges on the jetty at Skerrow. They warn the [[Harbour Office]] of
      surges, and feed the Estuary Survey.

      ## Status

      Both gauges are logging, and the larger battery is in.

      ## Decisions

      - Readings are kept as Parquet [[$parquet]]. See [[Storage format]].
      - Offsets are corrected in software [[$offsets_in_software]]. See [[Calibrating a gauge]].
      - The alert comes early, at the price of false alarms [[$threshold]]. See [[Surge alerts]].

      ## Open questions

      - [x] Can the battery outlast a long fog? It can now.
      - [ ] Will the crack in the south piling grow? We need a [[Piling inspection]].

      ## People

      [[Ines Costa]], [[Tomas Berg]], [[Priya Nair]], [[Kenji Mori]] and [[Mei Lin]].
  - page: project/charter
    text: |
      ## Purpose

      Measure the tide at Skerrow well enough to warn the harbour, and to compare with the past.

      ## Success looks like

      A year of readings with under one percent missing, each within 2 cm of the tide staff.

      ## Constraints

      - [[$no_mains]]
      - [[$never_alone]]
      - [[$keep_raw]]

      ## Not in scope

      Forecasts for navigation.
  - page: decisions/Storage format
    text: |
      ## Decision

      - [[$parquet]]

      ## Why

      Text filled the card. Now there is room to spare [[$card]].

      ## Alternatives

      Gzipped CSV was the smaller change, but it loses the types.

      ## Consequences

      - [[$footer]]
  - page: runbooks/Calibrating a gauge
    text: |
      ## When to use it

      Each quarter, and after anything hits a piling.

      ## Steps

      1. Go at slack water on a calm day, with a second person [[$never_alone]].
      2. Read the tide staff once a minute for ten minutes.
      3. Subtract the mean from the gauge's mean for the same minutes.
      4. Enter the difference on the calibration sheet for the [[Harbour Office]].

      ## Checks

      Expect G7 to come out a little high [[$old_offset]].
  - page: runbooks/Cleaning a stilling well
    text: |
      ## When to use it

      - [[$lag]]

      ## Steps

      1. Fetch the ladder from the boat shed, an hour before a spring low tide.
      2. Scrape the inlet with the plastic blade. Steel scores the pipe.
      3. Renew the copper tape if it has lifted [[$copper]]. Use no paint [[$no_paint]].
  - page: runbooks/Releasing the logger
    text: |
      ## Steps

      1. Run `make vendor` and `make check` [[$vendor]].
      2. Tag it, and leave it on the bench rig overnight [[$bench]].
      3. Look at the tide table [[$release_window]], then push it.

      ## If it goes wrong

      - [[$rollback]]
  - page: Surge alerts
    text: |
      Grafana compares each reading with the forecast, and texts whoever is on call. They ring the
      [[Harbour Office]].

      - [[$threshold]]
      - [[$silence]]

      The first real test was Storm Brannoch [[$storm]].
  - page: glossary
    text: |
      ## Terms

      - **Chart datum**: the level that heights are measured from, close to the lowest tide.
      - **Slack water**: the pause when the current turns.
      - **Spring tide**: the large tide after a new or a full moon, in any season.
      - **Stilling well**: a pipe with a small inlet, which keeps the waves off a sensor.
      - **Surge**: how far the water stands above the forecast. See [[Surge alerts]].
      - **Tide staff**: the painted scale on the quay wall.

- days_ago: 12
  scope: project:example.org/estuary-survey
  script:
  - page: projects/Estuary Survey
    text: |
      [[Mei Lin]] compares our readings with forty years of handwritten ones [[$ledgers]].

      ## Status

      The old datum is tied to ours [[$sill_height]], and the typing goes on [[$typed_to]].

      ## Decisions

      - [[$typed_twice]]
      - [[$storm_figure]]
      - [[$deposit]]

      ## Open questions

      - [ ] Has the range grown? It is too soon to say [[$full_year]].
