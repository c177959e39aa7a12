# `due` counts days from today.

- days_ago: 95
  script:
  - promise: Fit a larger battery
    owner: Tomas
    project: Lanternfish
    due: -45
    name: fit_battery
  - promise: Photograph the ledgers at the Skerrow Museum
    owner: Mei
    project: Estuary Survey
    scope: project:example.org/estuary-survey
    due: -78
    name: photograph
- days_ago: 80
  script:
  - done: $photograph
  - promise: Convert the first month of CSV files to Parquet
    owner: agent
    project: Lanternfish
    due: -8
  - promise: Order a second solar panel from Norvik Marine
    project: Lanternfish
    due: -30
    name: second_panel
- days_ago: 46
  script:
  - done: $fit_battery
  - cancel: $second_panel
- days_ago: 19
  script:
  - promise: Tell Odalys Brandt that the monthly summary was wrong
    project: Lanternfish
    due: -18
    name: own_up
  - promise: Send the corrected monthly summary to the Harbour Office
    project: Lanternfish
    due: -2
  - promise: Sign the calibration sheet
    owner: Odalys Brandt
    project: Lanternfish
    due: 5
  - promise: Draft the interim report for the Coastal Trust
    owner: Mei
    project: Estuary Survey
    scope: project:example.org/estuary-survey
    due: 34
- days_ago: 18
  script:
  - done: $own_up
- days_ago: 3
  script:
  - promise: Answer the volunteer's request to be erased
    scope: volunteers
    due: 0
  - promise: Post a thank-you card to Marit
    scope: volunteers
    due: 6
  - promise: Book the van for the next spring tide
    project: Lanternfish
    due: 1
  - promise: Mount the radar sensor under Heron Bridge
    owner: Tomas
    project: Lanternfish
    trigger: County Highways gives consent
  - promise: Take the bench rig to the maritime festival
    owner: Kenji
    scope: global
    due: 19
- days_ago: 1
  script:
  - promise: Point Grafana at the corrected view
    owner: Kenji
    project: Lanternfish
    due: 2
